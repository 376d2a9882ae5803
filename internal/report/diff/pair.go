package diff

import (
	"slices"

	"github.com/brood/brood/internal/estimate"
	"github.com/brood/brood/internal/report"
)

// Pair is the comparison of one new report with its baselines.
type Pair struct {
	Shard *report.Shard `json:"shard"`
	// OldShard is that of the baselines. It differs if a heavier test has moved, or the number of shards has changed.
	OldShard  *report.Shard `json:"old_shard"`
	Baselines int           `json:"baselines"`
	Totals    Totals        `json:"totals"`

	job    *Job
	before []*input
	after  *input
	// oldPeak and newPeak are nil for a side that measured nothing.
	oldPeak, newPeak *estimate.Range
	lists            [lists][]Named
}

func comparePair(job *Job, before []*input, after *input) *Pair {
	p := &Pair{
		Shard: after.Job.Shard, Baselines: len(before), Totals: compareTotals([][]*input{before}, []*input{after}),
		job: job, before: before, after: after, oldPeak: medianRange(peakBaselines(before)), newPeak: after.PeakRange(),
	}
	if len(before) > 0 {
		p.OldShard = before[0].Job.Shard
	}
	var olds [lists][]figures
	for _, old := range before {
		for list, figures := range tally(old.Report) {
			olds[list] = append(olds[list], figures)
		}
	}
	for list, figures := range tally(after.Report) {
		p.lists[list] = matchNames(olds[list], figures)
	}
	return p
}

// reports returns the baselines and then the new one.
func (p *Pair) reports() []*input { return append(slices.Clone(p.before), p.after) }

func (p *Pair) hasMemory() bool { return p.Totals.PeakMemoryBytes.Delta != nil }

// peak returns the change in the peak of memory, or in the private peak if the former is unknown on one side.
func (p *Pair) peak() (subject string, change Change) {
	if p.hasMemory() {
		return memoryPeak, p.Totals.PeakMemoryBytes
	}
	return privatePeak, p.Totals.PeakPrivateBytes
}

// anyOf reports whether something is true of any of the reports.
func anyOf(reports []*input, holds func(*report.Report) bool) bool {
	return firstOf(reports, holds) != nil
}

// allOf is like anyOf, and true for no reports.
func allOf(reports []*input, holds func(*report.Report) bool) bool {
	return !anyOf(reports, func(r *report.Report) bool { return !holds(r) })
}

func firstOf(reports []*input, holds func(*report.Report) bool) *input {
	for _, r := range reports {
		if holds(r.Report) {
			return r
		}
	}
	return nil
}

// shardLabel returns the pair's shard, unless there is no other to tell it from.
func (p *Pair) shardLabel() *report.Shard {
	if len(p.job.pairs) == 1 && !p.job.lacksNew {
		return nil
	}
	return p.Shard
}

// label returns `"e2e" (shard 2/4)`, or as much of that as tells the pair from the others.
func (d *Diff) label(p *Pair) string {
	switch {
	case d.jobLabel(p.job) != "":
		return p.after.place.String()
	case p.shardLabel() != nil:
		return "shard " + p.Shard.String()
	}
	return ""
}
