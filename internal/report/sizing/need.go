package sizing

import (
	"cmp"
	"math"
	"sort"

	"github.com/brood/brood/internal/report"
)

// need is what one run needs, without a margin.
type need struct {
	peak *uint64
	// measured is the run's own best figure. It is nil for another number of workers.
	measured *uint64
	// busy is how many CPUs it would keep busy. slack is how much of a CPU it can do without.
	busy  *float64
	slack float64
}

func (n need) wholeCPUs() int { return max(int(math.Ceil(*n.busy-n.slack)), 1) }

// needAsRun is for the workers that the run had.
func needAsRun(r *report.Report) need {
	n := memoryAsRun(r)
	n.busy = busyCPUs(r)
	w := r.Workers
	if w == nil || w.EachCPUs == nil {
		return n
	}
	// The threads of starved workers queue up, and so look like more work than the workers' own figure shows.
	didMostWork := w.CPU != nil && r.Totals.CPU != nil && *w.CPU >= *r.Totals.CPU/2
	if ofWorkers := needWith(r, max(w.Count, 1)); didMostWork || n.busy == nil || *ofWorkers.busy > *n.busy {
		n.busy, n.slack = ofWorkers.busy, ofWorkers.slack
	}
	return n
}

// memoryAsRun is never below the prediction, so that the same workers fit a runner of that size.
func memoryAsRun(r *report.Report) need {
	n := need{peak: measuredPeak(r)}
	if peak := r.PeakRange(); peak != nil {
		n.measured = &peak.Best
		if w := r.Workers; w != nil {
			n.peak = higher(n.peak, new(r.PeakWith(max(w.Count, 1))))
		}
	}
	return n
}

// needWith is for another number of workers. A run without any needs what it did.
func needWith(r *report.Report, workers int) need {
	w := r.Workers
	if w == nil {
		return needAsRun(r)
	}
	n := need{peak: new(r.PeakWith(workers))}
	if workers == w.Count && r.PeakRange() != nil {
		n = memoryAsRun(r)
	}
	if each := w.EachCPUs; each != nil {
		// The fit is rounded to the nearest worker.
		n.busy, n.slack = new(float64(workers)**each), min(*each, 1)/2
	}
	return n
}

// measuredPeak returns the upper end of the peak's range, or its best figure if nothing bounds it.
func measuredPeak(r *report.Report) *uint64 {
	peak := r.PeakRange()
	if peak == nil {
		return nil
	}
	return cmp.Or(peak.Upper, &peak.Best)
}

// toleratedDuration is how long a job may take, as a multiple of its time with CPUs to spare.
const toleratedDuration = 1.05

// busyCPUs returns the fewest CPUs, in tenths, on which the job would hardly be slower than on any number. An average
// would hide a part of the job that runs in parallel, and a maximum would follow each burst.
func busyCPUs(r *report.Report) *float64 {
	switch cpu := r.CPU; {
	case cpu.Used == nil:
		return nil
	case len(r.CPUTimeline) == 0:
		average := report.CPUSample{Used: *cpu.Used, Waiting: new(max(*cmp.Or(cpu.Wanted, cpu.Used)-*cpu.Used, 0))}
		r = new(*r)
		r.CPUTimeline = []report.CPUSample{average}
	}
	const maxTenths = 1 << 20
	limit := toleratedDuration * durationOn(math.Inf(1), r)
	tenths := 1 + sort.Search(maxTenths, func(i int) bool {
		return durationOn(float64(i+1)/10, r) <= limit
	})
	if tenths == 1 {
		return new(min(*r.CPU.Used, 0.1)) // A tenth is too coarse for a job that sleeps.
	}
	return new(float64(tenths) / 10)
}

// durationOn estimates how long the job would take alone on so many CPUs.
func durationOn(cpus float64, r *report.Report) (total float64) {
	for i, s := range r.CPUTimeline {
		threads := s.Used + *cmp.Or(s.Waiting, new(0.0))
		idle := max(1-threads, 0)
		total += float64(r.CPUSampleLength(i)) * max(idle+s.Used/max(threads, 1), s.Used/cpus)
	}
	return total
}
