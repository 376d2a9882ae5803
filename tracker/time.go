package tracker

import (
	"time"

	"github.com/brood/brood/internal/track/engine"
	"github.com/brood/brood/internal/track/evidence"
	"github.com/brood/brood/internal/track/model/cpu"
)

// Timing is how a group of processes has spent its time. After [Follow], that counts from the call. Later versions may
// add fields.
type Timing struct {
	// CPU is the time for which their threads have run, added up.
	CPU time.Duration
	// Waits is nil if the kernel keeps no waiting time, or if polling has missed most of the work.
	Waits *Waits
}

// Waits says what a lack of CPUs has cost. Later versions may add fields.
type Waits struct {
	// Total is the time for which threads were ready to run and had no CPU. It adds up all threads, so it can exceed
	// the wall time.
	Total time.Duration
	// Starved is about how much wall time that has cost.
	Starved time.Duration
	Pace    Pace
}

// Pace says why something took as long as it did.
type Pace string

// A Starved process had work and no CPU. A Busy one computed, and a Waiting one waited for something else, such as a
// timer, a server or the disk.
const (
	Starved Pace = "starved"
	Busy    Pace = "busy"
	Waiting Pace = "waiting"
)

// CPUs says whether a tree had the CPUs that it needed. Its figures are numbers of CPUs. Later versions may add fields.
type CPUs struct {
	// Available is what the tree's affinity and Quota allow. Quota is the limit of its cgroup, and nil if there is none.
	Available, Quota *float64
	// Used is the average of running threads, and Wanted that of threads that ran or waited for a CPU.
	Used, Wanted *float64
	// Neighbours is the average that other processes used of the tree's CPUs.
	Neighbours *float64
	// Cause is empty if the tree was not short of CPU, or if Unknown is set.
	Cause Shortage
	// Unknown is a clause that says why the waits or the cause are unknown. It is empty if they are known.
	Unknown string
	// Incomplete says that the last figures of some thread are missing, so that times and waits may be too low.
	Incomplete bool
}

// Shortage is the main reason why a tree was short of CPU.
type Shortage string

// OwnWork means more work than CPUs. Steal is time that a hypervisor has given to other virtual machines.
const (
	OwnWork    Shortage = "own"
	Neighbours Shortage = "neighbours"
	Quota      Shortage = "quota"
	Steal      Shortage = "steal"
)

var shortages = map[cpu.Cause]Shortage{cpu.Own: OwnWork, cpu.Neighbours: Neighbours, cpu.Quota: Quota, cpu.Steal: Steal}

func waitsOf(t cpu.Time, pace cpu.Pace) *Waits {
	return &Waits{Total: t.Wait, Starved: t.Starved, Pace: Pace(pace)}
}

// timingOf converts one of a snapshot's times, of something that has lasted for this wall time.
func timingOf(from *engine.Snapshot, t cpu.Time, wall time.Duration) Timing {
	timing := Timing{CPU: t.Run}
	if pace, known := from.Pace(t, wall); known {
		t.Starved = min(t.Starved, wall)
		timing.Waits = waitsOf(t, pace)
	}
	return timing
}

func (u *Usage) addTimes(from *engine.Snapshot) {
	job := from.CPU
	u.Duration = from.Duration()
	u.Time = timingOf(from, job.Time, u.Duration)
	u.BrowserTimes = map[ID]Timing{}
	for _, b := range from.Browsers {
		u.BrowserTimes[ID{b.Root}] = timingOf(from, b.Time, from.Lifetime(&from.Processes[from.Index(b.Root)]))
	}

	u.CPUs = CPUs{Neighbours: job.Neighbours, Unknown: evidence.UnknownShortage(from), Incomplete: job.Incomplete}
	if job.CPUs > 0 {
		u.CPUs.Available = new(job.Available())
	}
	if job.Quota > 0 {
		u.CPUs.Quota = new(job.Quota)
	}
	if u.Duration <= 0 {
		return
	}
	u.CPUs.Used = new(float64(job.Time.Run) / float64(u.Duration))
	if u.Time.Waits != nil {
		u.CPUs.Wanted = new(float64(job.Time.Demand()) / float64(u.Duration))
		u.CPUs.Cause = shortages[job.Cause]
	}
}
