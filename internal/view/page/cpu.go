package page

import (
	"cmp"
	"slices"

	"github.com/brood/brood/internal/report"
)

// cpuChart is what cpu.js draws. Its figures are numbers of CPUs.
type cpuChart struct {
	At        numbers  `json:"at"`
	Used      numbers  `json:"used"`
	Waiting   numbers  `json:"waiting"`
	Available *float64 `json:"available"`
}

const usedTitle, waitTitle = "CPUs used", "CPUs waited for"

func (c *cpuChart) knowsWaits() bool { return slices.ContainsFunc(c.Waiting, isKnown) }

func newCPUChart(r *report.Report) *cpuChart {
	c := &cpuChart{Available: r.CPU.Available}
	earlier := func(a, b report.CPUSample) int { return cmp.Compare(a.At, b.At) }
	for _, sample := range slices.SortedStableFunc(slices.Values(r.CPUTimeline), earlier) {
		c.At = append(c.At, float64(sample.At))
		c.Used = append(c.Used, sample.Used)
		c.Waiting = append(c.Waiting, number(sample.Waiting))
	}
	return c
}

// paceOf returns "" for a pace that is unknown, or that a later release has added.
func paceOf(t report.Timing) report.Pace {
	if t.Pace == nil || !slices.Contains(paces, *t.Pace) {
		return ""
	}
	return *t.Pace
}

// paces has the one that matters most at the end.
var paces = []report.Pace{report.Waiting, report.Busy, report.Starved}
