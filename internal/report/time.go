package report

// Timing is how a process, or a group of them, has spent its time.
type Timing struct {
	// CPU is the time for which its threads ran, and CPUWait the time for which they were ready to run and had no
	// CPU. Both add up all threads, so they can exceed the wall time.
	CPU     *Millis `json:"cpu_ms"`
	CPUWait *Millis `json:"cpu_wait_ms"`
	// Starved is the wall time that those waits have cost.
	Starved *Millis `json:"starved_ms"`
	// Pace is nil if it is unknown.
	Pace *Pace `json:"pace"`
}

// Pace says why something took as long as it did.
type Pace string

// A Starved test had work and no CPU. A Busy one computed, and a Waiting one waited for something else, such as a
// timer, a server or the disk.
const (
	Starved Pace = "starved"
	Busy    Pace = "busy"
	Waiting Pace = "waiting"
)

// Is reports whether the pace is known to be this one.
func (t Timing) Is(pace Pace) bool { return t.Pace != nil && *t.Pace == pace }

// Unstarved returns about how long something would have taken with CPUs to spare. It is nil if that is unknown.
func (t Timing) Unstarved(duration *Millis) *Millis {
	if duration == nil || t.Starved == nil {
		return nil
	}
	return new(max(*duration-*t.Starved, 0))
}

// CPU says whether the job had the CPUs that it needed. Its figures are numbers of CPUs.
type CPU struct {
	// Available is what the job's affinity and Quota allow.
	Available *float64 `json:"available"`
	// Quota is the limit of its cgroup. It is nil if there is none.
	Quota *float64 `json:"quota"`
	// Used is the job's average of running threads, and Wanted that of threads that ran or waited for a CPU.
	Used   *float64 `json:"used"`
	Wanted *float64 `json:"wanted"`
	// Neighbours is the average that processes outside the job used of its CPUs.
	Neighbours *float64 `json:"neighbours"`
	// Cause is nil if the job was not short of CPU, or if Unknown is set.
	Cause *Shortage `json:"cause"`
	// Unknown is a clause that says why the waits or the cause are unknown. It is empty if they are known.
	Unknown string `json:"unknown,omitempty"`
	// Incomplete says that the last figures of some thread are missing, so that times and waits may be too low.
	Incomplete bool `json:"incomplete,omitempty"`
}

// Shortage is the main reason why a job was short of CPU.
type Shortage string

// OwnWork means more work than CPUs. Steal is time that a hypervisor has given to other virtual machines.
const (
	OwnWork    Shortage = "own"
	Neighbours Shortage = "neighbours"
	Quota      Shortage = "quota"
	Steal      Shortage = "steal"
)

// CPUSample has the job's averages from one moment until the next sample, or the job's end. They are numbers of CPUs.
type CPUSample struct {
	At   Millis  `json:"at_ms"`
	Used float64 `json:"used"`
	// Waiting counts the threads that waited for a CPU.
	Waiting *float64 `json:"waiting"`
}
