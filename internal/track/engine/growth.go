package engine

import (
	"sync"
	"time"

	"github.com/brood/brood/internal/linux/cgroup"
)

// growthMeter follows the shared memory of a job's cgroup, or else of the host.
// Its rise bounds what samples of PSS miss, such as a file that nobody maps.
type growthMeter struct {
	read func() (uint64, error)

	mu           sync.Mutex
	lowest, rise uint64
	failed       bool
}

const growthEvery = 100 * time.Millisecond

func newGrowthMeter(pid int) *growthMeter {
	m := &growthMeter{read: cgroup.SharedMemoryOf(pid), lowest: ^uint64(0)}
	m.look()
	return m
}

// look returns the highest rise so far, or nil if a reading has failed.
func (m *growthMeter) look() *uint64 {
	m.mu.Lock()
	defer m.mu.Unlock()
	now, err := m.read()
	if m.failed = m.failed || err != nil; m.failed {
		return nil
	}
	m.lowest = min(m.lowest, now)
	m.rise = max(m.rise, now-m.lowest)
	return new(m.rise)
}

// isFlat reports whether the shared memory is known not to have risen.
func (m *growthMeter) isFlat() bool {
	rise := m.look()
	return rise != nil && *rise == 0
}
