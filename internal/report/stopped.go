package report

// Stopped says why a job did not end by itself, and how it stood at that moment.
type Stopped struct {
	Cause StopCause `json:"cause"`
	At    Millis    `json:"at_ms"`
	// Marks names those that were open.
	Marks []string `json:"marks"`
	// Running lists the members that were alive. Each has its figures of then in Now.
	Running []string `json:"running"`
	// MemoryBytes is the job's memory then.
	MemoryBytes *uint64 `json:"memory_bytes"`

	// Each cause has one of these: the level, the time allowed, or the signal's number.
	LevelBytes *uint64 `json:"level_bytes,omitempty"`
	Timeout    *Millis `json:"timeout_ms,omitempty"`
	Signal     *int    `json:"signal,omitempty"`
}

// StopCause is what stopped a job.
type StopCause string

// brood ends a job under --stop-at and --timeout. A signal it only passes on.
const (
	StoppedByMemory  StopCause = "memory"
	StoppedByTimeout StopCause = "timeout"
	StoppedBySignal  StopCause = "signal"
)

// CutShort says how brood kept the job from running to its end: "was stopped
// by --timeout". It is empty if brood did not, as when it passed on a signal.
func (j Job) CutShort() string {
	if j.Stopped == nil {
		return ""
	}
	return map[StopCause]string{
		StoppedByMemory:  "was stopped by --stop-at",
		StoppedByTimeout: "was stopped by --timeout",
	}[j.Stopped.Cause]
}

// OpenMarks names the marks that still apply in an open job, from the oldest.
func (r *Report) OpenMarks() []string {
	names := []string{}
	for _, m := range r.Marks {
		if r.Job.Open && m.Ended >= r.Job.Duration {
			names = append(names, m.Name)
		}
	}
	return names
}

// MemoryNow returns an open job's private memory, with its shared memory if that is known.
func (r *Report) MemoryNow() *uint64 {
	private, shared := r.SplitNow()
	if private == nil || shared == nil {
		return private
	}
	return new(*private + *shared)
}

// SplitNow returns the job's private and shared memory at the end of its timeline.
func (r *Report) SplitNow() (private, shared *uint64) {
	if len(r.Timeline) == 0 {
		return nil, nil
	}
	last := &r.Timeline[len(r.Timeline)-1]
	return &last.PrivateBytes, last.SharedBytes
}
