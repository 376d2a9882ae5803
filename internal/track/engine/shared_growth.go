package engine

import (
	"sync"
	"time"

	"github.com/brood/brood/internal/linux/cgroup"
)

// growthMeter polls the shared memory of a job's cgroup, or of the host if that cannot be read. Samples of PSS miss
// some shared memory, such as a file that no process maps. The rise of this figure bounds what they miss.
type growthMeter struct {
	read func() (uint64, error)

	mu           sync.Mutex
	lowest, rise uint64
	failed       bool
}

const growthEvery = 100 * time.Millisecond

func newGrowthMeter(pid int) *growthMeter {
	m := &growthMeter{read: cgroup.SharedMemoryOf(pid), lowest: ^uint64(0)}
	m.measure()
	return m
}

// measure takes a reading, and returns the largest rise so far. It returns nil if any reading has failed.
func (m *growthMeter) measure() *uint64 {
	m.mu.Lock()
	defer m.mu.Unlock()
	now, err := m.read()
	m.failed = m.failed || err != nil
	if m.failed {
		return nil
	}
	m.lowest = min(m.lowest, now)
	m.rise = max(m.rise, now-m.lowest)
	return new(m.rise)
}

// isFlat reports whether it is certain that the shared memory has not risen.
func (m *growthMeter) isFlat() bool {
	rise := m.measure()
	return rise != nil && *rise == 0
}
