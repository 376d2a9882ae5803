package report

import (
	"cmp"
	"slices"
)

// Stopped says why a job did not end by itself, and gives its state at that moment.
type Stopped struct {
	Cause StopCause `json:"cause"`
	At    Millis    `json:"at_ms"`
	// Marks names those that were open.
	Marks []string `json:"marks"`
	// Running lists the members that were alive. The Now of each has its figures at that moment.
	Running     []string `json:"running"`
	MemoryBytes *uint64  `json:"memory_bytes"`

	// Each cause but a cancel has one of these: the level, the time allowed, or the signal's number.
	LevelBytes *uint64 `json:"level_bytes,omitempty"`
	Timeout    *Millis `json:"timeout_ms,omitempty"`
	Signal     *int    `json:"signal,omitempty"`
	// To is who got the signal. Sender is nil if that is unknown, and for the other causes.
	To     Recipient `json:"to,omitempty"`
	Sender *Sender   `json:"sender"`
}

// Signal is a SIGHUP, SIGINT or SIGTERM that a process has sent. Of those to members other than the command, a report
// has only the first from each sender outside the job.
type Signal struct {
	Number int       `json:"signal"`
	At     Millis    `json:"at_ms"`
	To     Recipient `json:"to"`
	From   Origin    `json:"from"`
	// Sender is nil unless the reader may see it.
	Sender *Sender `json:"sender"`
}

// Recipient is who got a signal.
type Recipient string

// The caller is the shell, or another ancestor, that was waiting for brood.
const (
	ToBrood   Recipient = "brood"
	ToCommand Recipient = "command"
	ToMember  Recipient = "member"
	ToCaller  Recipient = "caller"
)

// Origin is how the sender of a signal is related to the job.
type Origin string

// An outsider is neither a member nor an ancestor of the job.
const (
	FromMember   Origin = "member"
	FromAncestor Origin = "ancestor"
	FromOutsider Origin = "outsider"
)

// StopCause is what stopped a job.
type StopCause string

// brood ends a job under --stop-at and --timeout, but only forwards a signal. Of a cancel it hears from the runner
// whose steps it watches.
const (
	StoppedByMemory  StopCause = "memory"
	StoppedByTimeout StopCause = "timeout"
	StoppedBySignal  StopCause = "signal"
	StoppedByCancel  StopCause = "cancel"
)

// HasSignal reports whether the job lists a signal to a recipient, from a moment on.
func (j Job) HasSignal(number int, to Recipient, since Millis) bool {
	return slices.ContainsFunc(j.Signals, func(s Signal) bool { return s.Number == number && s.To == to && s.At >= since })
}

// IsGuard reports whether brood itself ends a job for this cause.
func (c StopCause) IsGuard() bool { return c == StoppedByMemory || c == StoppedByTimeout }

// SampleAt returns the state of the timeline at a moment, or nil if it has none by then.
func (r *Report) SampleAt(at Millis) (sample *Sample) {
	for i := range r.Timeline {
		if r.Timeline[i].At <= at {
			sample = &r.Timeline[i]
		}
	}
	return sample
}

// MemoryAt returns the job's private memory at a moment, with its shared memory if that is known.
func (r *Report) MemoryAt(at Millis) *uint64 {
	sample := r.SampleAt(at)
	if sample == nil {
		return nil
	}
	return new(sample.PrivateBytes + *cmp.Or(sample.SharedBytes, new(uint64)))
}

// MemoryNow returns the current memory of an open job.
func (r *Report) MemoryNow() *uint64 { return r.MemoryAt(r.Job.Duration) }
