package wait

import (
	"bytes"
	"math"
	"strconv"
	"time"

	"github.com/brood/brood/internal/linux/process"
)

// busyCPUs is enough to make a process busy, even if it sleeps at times. A browser that waits for a page uses 0.1.
const busyCPUs = 0.25

// Baseline is the CPU time of some processes at one moment.
type Baseline struct {
	at   time.Time
	used map[process.ID]time.Duration
	// firstThreads has what the first thread of each has used.
	firstThreads map[process.ID]time.Duration
	// ticks is that moment in the unit of start times.
	ticks uint64
}

// ReadBaseline reads the members' CPU clocks and the scheduler's statistics, which cannot block.
func ReadBaseline(members []process.ID) *Baseline {
	b := &Baseline{at: time.Now(), used: make(map[process.ID]time.Duration, len(members))}
	b.firstThreads = make(map[process.ID]time.Duration, len(members))
	b.ticks = uint64(time.Duration(process.Now()) / process.FromTicks(1))
	self, _ := process.FindSelf() // If this fails, no member can be read later.
	for _, id := range members {
		if used, err := process.CPUClock(self.SystemPID(id.PID)); err == nil {
			b.used[id] = used
		}
		content, _ := process.ReadFile("/proc/" + strconv.Itoa(id.PID) + "/schedstat") // Without it, no wait is new.
		b.firstThreads[id] = runTimeIn(content)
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

// hasWoken reports whether a member's first thread has run since the baseline. It is false if that is unknown.
func (b *Baseline) hasWoken(m *member) bool {
	if b == nil || b.firstThreads[m.ID] == 0 {
		return false
	}
	content, _ := m.read(m.proc, m.path+"schedstat")
	return runTimeIn(content) > b.firstThreads[m.ID]
}

func runTimeIn(schedstat []byte) time.Duration {
	first, _, _ := bytes.Cut(schedstat, []byte(" "))
	run, _ := strconv.ParseInt(string(first), 10, 64)
	return time.Duration(run)
}

func (m *member) usesCPU() bool { return m.cpus != nil && *m.cpus >= busyCPUs }
