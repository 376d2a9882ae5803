package report

import (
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
		return r.fatalSignal()
	case stopped.Cause == StoppedByMemory:
		return "was stopped by --stop-at"
	case stopped.Cause == StoppedByTimeout:
		return "was stopped by --timeout"
	case stopped.Signal != nil:
		return "was stopped by " + SignalName(*stopped.Signal)
	}
	return "was stopped"
}

// fatalSignal names the signal behind the job's status. A shell passes that of its child on as an exit code.
func (r *Report) fatalSignal() string {
	if r.Job.Status == nil || *r.Job.Status <= 128 {
		return ""
	}
	signal := *r.Job.Status - 128
	for i := range r.Processes {
		if exit := r.Processes[i].Exit; exit != nil && exit.Signal != nil && *exit.Signal == signal {
			return "was ended by " + SignalName(signal)
		}
	}
	return ""
}

// EndedByGuard reports whether brood ended the job, under --stop-at or --timeout.
func (j Job) EndedByGuard() bool {
	return j.Stopped != nil && (j.Stopped.Cause == StoppedByMemory || j.Stopped.Cause == StoppedByTimeout)
}
