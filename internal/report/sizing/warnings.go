package sizing

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/brood/brood/internal/estimate"
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/text"
)

// A check finds one kind of reason to doubt the advice.
type check struct {
	// find returns a clause, or "" if the run gives no such reason.
	find func(Run) string
	// mayNeedMore makes the advice a lower bound.
	mayNeedMore bool
}

// warn adds at most one warning of each kind, so that any number of reports fit a screen.
func (a *Advice) warn(runs []Run) {
	a.Warnings = []string{}
	for _, c := range []check{
		{func(r Run) string { return whyUnfinished(r, runs) }, true},
		{lackOfShards(runs), true},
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
			clause := c.find(run)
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
}

// lackOfShards finds a run of a job that has no report at all of some shard.
func lackOfShards(runs []Run) func(Run) string {
	type split struct {
		job   string
		total int
	}
	present := map[split]map[int]bool{}
	for _, run := range runs {
		if shard := run.Job.Shard; shard != nil {
			key := split{run.job, shard.Total}
			if present[key] == nil {
				present[key] = map[int]bool{}
			}
			present[key][shard.Index] = true
		}
	}
	return func(r Run) string {
		shard := r.Job.Shard
		if shard == nil || len(present[split{r.job, shard.Total}]) == shard.Total {
			return ""
		}
		return "its job has " + text.Number(shard.Total) + " shards, and some have no report here"
	}
}

// whyUnfinished leaves out a run that a finished one of its job and shard has exceeded, unless it ran out of memory.
func whyUnfinished(r Run, runs []Run) string {
	if r.unfinished == "" {
		return ""
	}
	ranOut := r.Totals.OOMKilled > 0 || r.Job.Stopped != nil && r.Job.Stopped.Cause == report.StoppedByMemory
	exceeds := func(other Run) bool {
		return other.unfinished == "" && other.job == r.job && reflect.DeepEqual(other.Job.Shard, r.Job.Shard) &&
			report.HeavierFirst(measuredPeak(other.Report), measuredPeak(r.Report)) <= 0
	}
	if !ranOut && slices.ContainsFunc(runs, exceeds) {
		return ""
	}
	return "the job " + r.unfinished + ", so it may not have reached its peak"
}

func whyPeakIsLow(r Run) string {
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

func whyPeakIsRough(r Run) string {
	switch peak := r.PeakRange(); {
	case peak == nil || whyPeakIsLow(r) != "":
	case peak.Upper == nil:
		return "memory was only sampled, which can miss a brief peak"
	case peak.IsWide():
		return peak.Explain(estimate.TruePeak) + "; the upper end counts"
	}
	return ""
}

func missingMemory(r Run) string {
	if r.PeakRange() != nil {
		return ""
	}
	return "the report has no peak of memory"
}

func missingCPU(r Run) string {
	if r.CPU.Used != nil {
		return ""
	}
	return "the report is missing the job's use of CPUs; run the job again with this brood"
}

func missingWaits(r Run) string {
	hasWaits := r.CPU.Wanted != nil && (r.Workers == nil || r.Workers.EachCPUs != nil)
	if r.CPU.Used == nil || hasWaits {
		return ""
	}
	return "only the CPUs that the job got are known, not those that it waited for: " +
		cmp.Or(r.CPU.Unknown, "its workers' waits were not seen")
}

func filledCPUs(r Run) string {
	if !r.WorkersFilledCPUs() {
		return ""
	}
	return "a worker filled the job's CPUs and still waited; a run on more CPUs would show how many it can use"
}
