package report

import (
	"cmp"
	"slices"
)

// Chain says who waits for whom, from a running test to the process that waits for no other.
type Chain struct {
	Verdict ChainVerdict `json:"verdict"`
	// Mark is the test that cannot go on. It is empty if none was open.
	Mark string `json:"mark,omitempty"`
	// Since is when that test began, or else when the job last made progress.
	Since Millis `json:"since_ms"`
	// Seen is when brood looked.
	Seen Millis `json:"seen_ms"`
	// Links begins with the test's worker. Each waits for the next, or else has started it.
	Links []Link `json:"links"`
	// Deadlock says that the last link waits for an earlier one.
	Deadlock bool `json:"deadlock,omitempty"`
	// Others counts the running tests that have no chain. Only the last chain of a test has it.
	Others int `json:"others,omitempty"`
}

// ChainVerdict says how far a chain explains a hang.
type ChainVerdict string

// The verdicts on a chain.
const (
	// ChainStuck uses no CPU, and has not changed for a while.
	ChainStuck ChainVerdict = "stuck"
	// ChainBusy ends at a process that uses a CPU.
	ChainBusy ChainVerdict = "busy"
	// ChainWaiting uses no CPU but may well go on by itself, as after a sleep.
	ChainWaiting ChainVerdict = "waiting"
	// ChainProgressing has only just changed: its test or one of its processes has begun, or a child has ended.
	ChainProgressing ChainVerdict = "progressing"
	// ChainUnknown ends at a process whose state could not be read.
	ChainUnknown ChainVerdict = "unknown"
)

// Link is one process of a chain.
type Link struct {
	Process string `json:"process"`
	State   State  `json:"state,omitempty"`
	// Wait is the one of its waits that matters. It is nil if none does, or if they are unknown.
	Wait *Wait `json:"wait"`
}

// Stdin is the Detail of a wait for a pipe that is the process's standard input. AnySignal is that of a sleep which
// only a signal ends, and AnyChange of one which a change to a file ends.
const (
	Stdin     = "stdin"
	AnySignal = "signal"
	AnyChange = "files"
)

// RunningMark is a mark that applied at some moment.
type RunningMark struct {
	Name, Kind string
	Since      Millis
	// Worker is the ID of the process that set the mark. It is empty if the report does not list that.
	Worker string
}

// RunningMarks returns the marks that applied at a moment, the oldest first. One that several workers had set is
// listed for each.
func (r *Report) RunningMarks(at Millis) (running []RunningMark) {
	for i := range r.Marks {
		m := &r.Marks[i]
		for j := range m.Spans {
			if s := &m.Spans[j]; s.Started <= at && at <= s.Ended {
				running = append(running, RunningMark{m.Name, m.Kind, s.Started, *cmp.Or(s.Process, new(""))})
			}
		}
	}
	slices.SortStableFunc(running, func(a, b RunningMark) int { return cmp.Compare(a.Since, b.Since) })
	return running
}

// LastMoment returns when the job was stopped, or else when the report was made.
func (j Job) LastMoment() Millis {
	if j.Stopped != nil {
		return j.Stopped.At
	}
	return j.Duration
}
