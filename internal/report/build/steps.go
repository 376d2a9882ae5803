package build

import (
	"time"

	"github.com/brood/brood/internal/report"
)

// AddCancel says that the runner has cancelled the job of its steps. earlier is as for [AddStopLook].
func AddCancel(r, earlier *report.Report) {
	removeStop(r)
	stopped := &report.Stopped{Cause: report.StoppedByCancel, At: cancelTime(r)}
	describeMoment(r, stopped, r)
	r.Job.Stopped = stopped
	AddStopLook(r, nil, earlier)
}

// cancelTime returns the last moment of the latest step that a signal has ended, or else the end of the job.
func cancelTime(r *report.Report) report.Millis {
	at := r.Job.Duration
	for i := range r.Processes {
		p := &r.Processes[i]
		if p.Parent == nil || *p.Parent != r.Job.Root || p.Exit == nil || p.Exit.At == nil {
			continue
		}
		if p.Exit.Signal != nil || p.Exit.Code != nil && *p.Exit.Code > 128 {
			at = max(*p.Exit.At-report.MillisOf(time.Millisecond), p.Started)
		}
	}
	return at
}

// WarnAboutPolledSteps says what polling misses if brood is no ancestor of the job.
func WarnAboutPolledSteps(r *report.Report) {
	if r.IsPolled() {
		warn(r, "polling a whole job misses the marks of its tests, and a leak whose parent exits at once")
	}
}
