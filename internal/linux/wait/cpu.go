package wait

import (
	"math"
	"time"

	"github.com/brood/brood/internal/linux/process"
)

// busyCPUs is enough to make a process busy, even if it sleeps at times. A browser that waits for a page uses 0.1.
const busyCPUs = 0.25

// Baseline is the CPU time of some processes at one moment.
type Baseline struct {
	at   time.Time
	used map[process.ID]time.Duration
	// ticks is that moment in the unit of start times.
	ticks uint64
}

// ReadBaseline reads the members' CPU clocks, which cannot block.
func ReadBaseline(members []process.ID) *Baseline {
	b := &Baseline{at: time.Now(), used: make(map[process.ID]time.Duration, len(members))}
	b.ticks = uint64(time.Duration(process.Now()) / process.FromTicks(1))
	self, _ := process.FindSelf() // If this fails, no member can be read later.
	for _, id := range members {
		if used, err := process.CPUClock(self.SystemPID(id.PID)); err == nil {
			b.used[id] = used
		}
	}
	return b
}

// cpusOf returns how many CPUs a member has used since the baseline, or nil if that is unknown.
func (b *Baseline) cpusOf(m *member) *float64 {
	if b == nil {
		return nil
	}
	before, isKnown := b.used[m.ID]
	now, err := process.CPUClock(m.self.SystemPID(m.PID))
	if err != nil || now < before || !isKnown && m.StartTicks < b.ticks {
		return nil
	}
	return new(math.Round(1000*float64(now-before)/float64(time.Since(b.at))) / 1000)
}

func (m *member) usesCPU() bool { return m.cpus != nil && *m.cpus >= busyCPUs }
