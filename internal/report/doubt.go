package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/brood/brood/internal/estimate"
)

// IsPolled reports whether brood followed the job by polling /proc.
func (r *Report) IsPolled() bool { return r.Source == "procfs" }

// HasGaps reports whether the evidence is incomplete for any reason but polling, such as lost events.
func (r *Report) HasGaps() bool {
	// Polling is always one of the reasons.
	onlyPolled := r.IsPolled() && len(r.Evidence.Reasons) <= 1 && r.Evidence.LostEvents == 0
	return !r.Evidence.Complete && !onlyPolled
}

// IsPeakOnlyPolled reports whether the peak lacks an upper end because it was read from /proc, and for no other reason.
func (r *Report) IsPeakOnlyPolled() bool {
	ofPolling := []string{estimate.DoubtSampled, estimate.DoubtIncomplete, estimate.DoubtSharedUnknown}
	isOtherReason := func(doubt string) bool {
		return !slices.Contains(ofPolling, doubt) && !strings.HasSuffix(doubt, estimate.GivenBack)
	}
	return (r.IsPolled() || r.Resolution.Memory == Sampled) && !r.HasGaps() && r.Job.UncountedWork() == "" &&
		!slices.ContainsFunc(r.Totals.PeakMemoryDoubts, isOtherReason)
}

// CutShort says why the job did not run to its end, to follow the words "the job". It is empty if it did, with any
// exit code.
func (r *Report) CutShort() string {
	stopped := r.Job.Stopped
	switch {
	case stopped == nil && r.Job.Open:
		return "is still open"
	case stopped == nil:
		return r.howKilled()
	case stopped.Cause == StoppedByMemory:
		return "was stopped by --stop-at"
	case stopped.Cause == StoppedByTimeout:
		return "was stopped by --timeout"
	case stopped.Cause == StoppedByCancel:
		return "was cancelled"
	case stopped.Signal != nil:
		return "was stopped by " + SignalName(*stopped.Signal)
	}
	return "was stopped"
}

// Unfinished is like [Report.CutShort], and also covers a job that failed. Either may have missed its peak.
func (r *Report) Unfinished() string {
	why := r.CutShort()
	if status := r.Job.Status; why == "" && status != nil && *status != 0 {
		return fmt.Sprint("failed with status ", *status)
	}
	return why
}

// howKilled says what from outside the tests has made the job fail. It is empty for any other job.
func (r *Report) howKilled() string {
	const timedOut = 124 // the status of timeout(1)
	status := *cmp.Or(r.Job.Status, new(int))
	if status == 0 {
		return ""
	}
	for i := range r.Processes {
		switch p := &r.Processes[i]; {
		case p.Exit == nil:
		// A shell passes the signal of its child on as an exit code.
		case status > 128 && p.Exit.Signal != nil && *p.Exit.Signal == status-128:
			return "was ended by " + SignalName(status-128)
		case status == timedOut && p.Program != nil && p.Name == "timeout" && *cmp.Or(p.Exit.Code, new(int)) == timedOut:
			return "was ended by timeout"
		}
	}
	// A fault is left out, since a test may crash on purpose.
	if slices.ContainsFunc(r.Deaths, func(d Death) bool { return d.Cause != Fault }) {
		return "failed, and one of its processes was killed"
	}
	return ""
}

// Interrupted reports whether the job is still open, or was stopped.
func (j Job) Interrupted() bool { return j.Stopped != nil || j.Open }

// EndedByGuard reports whether brood ended the job, under --stop-at or --timeout.
func (j Job) EndedByGuard() bool { return j.Stopped != nil && j.Stopped.Cause.IsGuard() }
