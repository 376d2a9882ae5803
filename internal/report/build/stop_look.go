package build

import (
	"cmp"
	"slices"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/stuck"
)

// AddStopLook says what a stopped job was waiting for, after [AddStop]. stop is nil if only the tracker has seen the
// stop. earlier is the last look at the running job, or nil. A job that was not stopped is left unchanged.
func AddStopLook(r *report.Report, stop *Stop, earlier *report.Report) {
	if r.Job.Stopped == nil {
		return
	}
	var own *report.Report
	if stop != nil {
		own = stop.Snapshot
	}
	isUndisturbed := own != nil && !stop.Shared && !hasSignalledMember(own, r.Job.Stopped)
	switch {
	case isUndisturbed && hasActivity(own):
		AddLook(r, own)
	case earlier != nil && showsStop(r, earlier) && !hasResumed(r, earlier):
		AddLook(r, earlier)
	case isUndisturbed:
		AddLook(r, own)
	case own != nil && showsStop(r, own) && !slices.ContainsFunc(own.Processes, isBusy):
		// The members have got the signal too, so one that is busy may only be handling it.
		AddLook(r, own)
	default:
		AddLook(r, new(report.Report))
	}
}

func hasActivity(look *report.Report) bool {
	return slices.ContainsFunc(look.Processes, func(p report.Process) bool { return p.Now != nil && p.Now.State != "" })
}

func isBusy(p report.Process) bool { return p.Now != nil && p.Now.State == report.StateBusy }

// hasSignalledMember reports whether a stop's signal had reached a member before brood looked.
func hasSignalledMember(look *report.Report, stopped *report.Stopped) bool {
	return stopped.Signal != nil && look.Job.HasSignal(*stopped.Signal, report.ToMember, stopped.At)
}

// showsStop reports whether no process and no mark has begun or ended between a look and the stop of r.
func showsStop(r, look *report.Report) bool {
	stopped := r.Job.Stopped
	var running []string
	for i := range look.Processes {
		if p := &look.Processes[i]; p.Exit == nil {
			running = append(running, p.ID)
		}
	}
	if !slices.Equal(running, stopped.Running) {
		return false
	}
	from := min(look.Job.Duration, stopped.At)
	to := max(look.Job.Duration, stopped.At)
	isBetween := func(at report.Millis) bool { return from < at && at < to }
	hasChanged := func(s report.Span) bool { return isBetween(s.Started) || isBetween(s.Ended) }
	return !slices.ContainsFunc(r.Marks, func(m report.Mark) bool { return slices.ContainsFunc(m.Spans, hasChanged) }) &&
		!slices.ContainsFunc(r.Processes, func(p report.Process) bool { return isBetween(p.Started) })
}

// hasResumed reports whether a process that was idle on a chain has computed between a look and the stop of r.
func hasResumed(r, look *report.Report) bool {
	before, now := look.Index(), r.Index()
	// An idle runtime uses a little, and a process may do much once it has the signal.
	allowed := 100 + (r.Job.Stopped.At-look.Job.Duration)/10 + r.Job.Duration - r.Job.Stopped.At
	return slices.ContainsFunc(look.Stuck, func(c report.Chain) bool {
		return slices.ContainsFunc(c.Links, func(link report.Link) bool {
			from, to := before.Process(link.Process).CPU, now.Process(link.Process).CPU
			return link.State != report.StateBusy && from != nil && to != nil && *to-*from > allowed
		})
	})
}

// AddLook replaces the chains of r, and the activity of its processes, with those of a look at the same job.
func AddLook(r, look *report.Report) {
	seen := look.Index()
	for i := range r.Processes {
		p := &r.Processes[i]
		// A process that was dying of a stop's signal could not be read then, but the look still has its waits.
		if then := seen.Process(p.ID).Now; p.Now != nil || then != nil && then.State != "" {
			now := *cmp.Or(p.Now, new(report.Now)) // Other reports may share it.
			now.Activity = cmp.Or(then, new(report.Now)).Activity
			p.Now = &now
		}
	}
	listed := r.Index()
	isFolded := func(link report.Link) bool { return listed.Position(link.Process) < 0 }
	r.Stuck = slices.DeleteFunc(slices.Clone(look.Stuck), func(c report.Chain) bool {
		return slices.ContainsFunc(c.Links, isFolded)
	})
}

// AddChains is for a snapshot whose waits could not be read. Its chains still tie each running test to its worker.
func AddChains(r *report.Report) { r.Stuck = stuck.Find(r) }
