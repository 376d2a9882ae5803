package build

import (
	"slices"

	"github.com/brood/brood/internal/report"
)

// excuseEnds is for the processes of a stopped job that brood has ended by asking for their stacks. Go then exits as
// if a test had failed, or aborts under GOTRACEBACK=crash.
func excuseEnds(r *report.Report, ids []string) {
	if len(ids) == 0 {
		return
	}
	for i := range r.Marks {
		for j := range r.Marks[i].Spans {
			span := &r.Marks[i].Spans[j]
			if span.Process != nil && slices.Contains(ids, *span.Process) && span.Ended >= r.Job.Stopped.At &&
				span.Outcome != nil && *span.Outcome == report.TestFailed {
				span.Outcome = nil
			}
		}
	}
	isOwn := func(d report.Death) bool { return d.Cause == report.Fault && slices.Contains(ids, d.Process) }
	if slices.ContainsFunc(r.Deaths, isOwn) {
		unlisted := r.DeathCount() - len(r.Deaths)
		r.Deaths = slices.DeleteFunc(slices.Clone(r.Deaths), isOwn)
		r.Totals.Deaths = new(unlisted + len(r.Deaths))
	}
}
