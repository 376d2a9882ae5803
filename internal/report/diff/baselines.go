package diff

import (
	"slices"

	"github.com/brood/brood/internal/report"
)

// baselines is the old reports. Each figure is compared with the median of those that know it.
type baselines []*report.Report

// each returns one figure of every baseline.
func (b baselines) each(figure func(*report.Report) *uint64) []*uint64 {
	all := make([]*uint64, len(b))
	for i, r := range b {
		all[i] = figure(r)
	}
	return all
}

func (b baselines) median(figure func(*report.Report) *uint64) *uint64 {
	return change(b.each(figure), nil).Old
}

// withMemory returns those that know their peak of memory.
func (b baselines) withMemory() baselines {
	return slices.DeleteFunc(slices.Clone(b), func(r *report.Report) bool { return !r.HasMemory() })
}

// precision is that of the coarsest.
func (b baselines) precision() precision {
	coarsest := counted
	for _, r := range b {
		coarsest = min(coarsest, precisionOf(r))
	}
	return coarsest
}

// change compares a figure with the median of the old ones that are known.
func change(olds []*uint64, now *uint64) Change {
	var known []uint64
	for _, old := range olds {
		if old != nil {
			known = append(known, *old)
		}
	}
	c, n := Change{New: now}, len(known)
	if n == 0 {
		return c
	}
	slices.Sort(known)
	if c.Old = new((known[(n-1)/2] + known[n/2]) / 2); n > 1 {
		c.OldMin, c.OldMax = &known[0], &known[n-1]
	}
	if now != nil {
		c.Delta = new(int64(*now) - int64(*c.Old))
		if *c.Old > 0 {
			c.Percent = new(100 * float64(*c.Delta) / float64(*c.Old))
		}
	}
	return c
}
