package build

import (
	"github.com/brood/brood/internal/report"
)

// minEachCPUs keeps workers that only sleep from fitting without end.
const minEachCPUs = 0.001

// workers leaves the fits to [SetEnvironment], because they depend on the available memory.
func (b *builder) workers() *report.Workers {
	w := b.Workers.Heaviest
	if w == nil {
		return nil
	}
	workers := &report.Workers{
		Count: w.Count, Label: w.Label, BaseBytes: w.Base, RestBytes: new(w.Rest), EachBytes: w.Each,
		BuildupBytes: new(w.Buildup), HeaviestBytes: w.Heaviest, Uneven: w.Uneven, CPU: b.millis(w.CPU),
		Useful: ptrIf(w.Useful > 0, w.Useful),
	}
	if b.KeepsWaits && w.Unstarved > 0 {
		workers.EachCPUs = new(max(roundCPUs(float64(w.CPU)/float64(w.Unstarved)), minEachCPUs))
	}
	return workers
}

func (b *builder) workersGap() report.WorkersGap {
	switch w := b.Workers; {
	case w.Heaviest != nil:
	case w.RanTests:
		return report.UnseenWorkers
	case w.AreMixed:
		return report.MixedWorkers
	}
	return ""
}

// setFits works out how many workers fit where the job ran.
func setFits(r *report.Report) {
	if w := r.Workers; w != nil {
		w.FitByMemory, w.FitByCPU = r.FitByMemory(r.Host.RoomBytes), r.FitByCPU(r.CPU.Available)
		w.Fit = report.LesserFit(w.FitByMemory, w.FitByCPU)
	}
}
