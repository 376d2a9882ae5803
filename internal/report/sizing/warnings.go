package sizing

import (
	"cmp"
	"slices"

	"github.com/brood/brood/internal/estimate"
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/text"
)

// A check finds one kind of reason to doubt the advice.
type check struct {
	// find returns a clause, or "" if the run gives no such reason.
	find func(*report.Report) string
	// mayNeedMore makes the advice a lower bound.
	mayNeedMore bool
}

// warn adds at most one warning of each kind, so that any number of reports fit a screen.
func (a *Advice) warn(runs []Run) {
	a.Warnings = []string{}
	for _, c := range []check{
		{func(r *report.Report) string { return whyUnfinished(r, runs) }, true},
		{whyPeakIsLow, true},
		{whyPeakIsRough, false},
		{missingMemory, false},
		{missingCPU, false},
		{missingWaits, true},
		{filledCPUs, true},
	} {
		var first string
		count := 0
		for _, run := range runs {
			clause := c.find(run.Report)
			if clause == "" {
				continue
			}
			if count++; count == 1 {
				first = run.Name + ": " + clause
			}
		}
		if count > 1 {
			first += " (and likewise " + text.Count(count-1, "more report", "more reports") + ")"
		}
		if count > 0 {
			a.Warnings = append(a.Warnings, first)
			a.LowerBound = a.LowerBound || c.mayNeedMore
		}
	}
	if slices.ContainsFunc(runs, func(run Run) bool { return jobOf(run.Report) != jobOf(runs[0].Report) }) {
		a.Warnings = append(a.Warnings, "the reports are of different jobs: this is enough for each, but not for all at once")
	}
}

// job is what two runs of one job have in common.
type job struct{ name, command string }

func jobOf(r *report.Report) (j job) {
	if r.Job.CI != nil {
		j.name = r.Job.CI.Job
	}
	if i := slices.IndexFunc(r.Processes, func(p report.Process) bool { return p.ID == r.Job.Root }); i >= 0 {
		j.command = r.Processes[i].Title()
	}
	return j
}

func howUnfinished(r *report.Report) string {
	if r.Totals.OOMKilled > 0 {
		return "lost " + text.Processes(r.Totals.OOMKilled) + " to the OOM killer"
	}
	return r.Unfinished()
}

// whyUnfinished leaves out a run that a finished one of the same job has exceeded, unless it ran out of memory.
func whyUnfinished(r *report.Report, runs []Run) string {
	how := howUnfinished(r)
	if how == "" {
		return ""
	}
	ranOut := r.Totals.OOMKilled > 0 || r.Job.Stopped != nil && r.Job.Stopped.Cause == report.StoppedByMemory
	exceeds := func(other Run) bool {
		return howUnfinished(other.Report) == "" && jobOf(other.Report) == jobOf(r) &&
			report.HeavierFirst(measuredPeak(other.Report), measuredPeak(r)) <= 0
	}
	if !ranOut && slices.ContainsFunc(runs, exceeds) {
		return ""
	}
	return "the job " + how + ", so it may not have reached its peak"
}

func whyPeakIsLow(r *report.Report) string {
	peak := r.PeakRange()
	switch {
	case peak == nil:
	case r.HasGaps():
		return "the evidence is incomplete: " + r.Evidence.Why()
	case peak.Upper == nil && !r.IsPeakOnlyPolled():
		return peak.Explain(estimate.TruePeak)
	}
	return ""
}

func whyPeakIsRough(r *report.Report) string {
	switch peak := r.PeakRange(); {
	case peak == nil || whyPeakIsLow(r) != "":
	case peak.Upper == nil:
		return "memory was only sampled, which can miss a brief peak"
	case peak.IsWide():
		return peak.Explain(estimate.TruePeak) + "; the upper end counts"
	}
	return ""
}

func missingMemory(r *report.Report) string {
	if r.PeakRange() != nil {
		return ""
	}
	return "the report has no peak of memory"
}

func missingCPU(r *report.Report) string {
	if r.CPU.Used != nil {
		return ""
	}
	return "the report is missing the job's use of CPUs; run the job again with this brood"
}

func missingWaits(r *report.Report) string {
	hasWaits := r.CPU.Wanted != nil && (r.Workers == nil || r.Workers.EachCPUs != nil)
	if r.CPU.Used == nil || hasWaits {
		return ""
	}
	return "only the CPUs that the job got are known, not those that it waited for: " +
		cmp.Or(r.CPU.Unknown, "its workers' waits were not seen")
}

func filledCPUs(r *report.Report) string {
	if !r.WorkersFilledCPUs() {
		return ""
	}
	return "a worker filled the job's CPUs and still waited; a run on more CPUs would show how many it can use"
}
