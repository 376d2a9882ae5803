package diff

import (
	"math"

	"github.com/brood/brood/internal/estimate"
	"github.com/brood/brood/internal/report"
)

// Totals compares the reports' totals. Over several shards or jobs, which have runners of their own, a peak and the
// duration are the highest, and the other figures are sums.
type Totals struct {
	PeakMemoryBytes       Change `json:"peak_memory_bytes"`
	PeakMemoryLowerBytes  Change `json:"peak_memory_lower_bytes"`
	PeakMemoryUpperBytes  Change `json:"peak_memory_upper_bytes"`
	PeakSharedBytes       Change `json:"peak_shared_bytes"`
	PeakPrivateBytes      Change `json:"peak_private_bytes"`
	PeakPrivateUpperBytes Change `json:"peak_private_upper_bytes"`
	PeakRSSBytes          Change `json:"peak_rss_bytes"`
	Duration              Change `json:"duration_ms"`
	CPU                   Change `json:"cpu_ms"`
	Starved               Change `json:"starved_ms"`
	Processes             Change `json:"processes"`
	Leaked                Change `json:"leaked"`
	Crashed               Change `json:"crashed"`
	Deaths                Change `json:"deaths"`
}

// compareTotals takes the baselines of each old shard, and the new reports.
func compareTotals(olds [][]*input, news []*input) Totals {
	compare := func(join func(a, b uint64) uint64, figure func(*report.Report) *uint64) Change {
		var shards []Change
		for _, group := range olds {
			shards = append(shards, newChange(figuresOf(group, figure), nil))
		}
		return joinChanges(shards, joinFigures(figuresOf(news, figure), join), join)
	}
	end := func(of func(*estimate.Range) *uint64) Change {
		endOf := func(reports ...*input) *uint64 {
			if peak := medianRange(peakBaselines(reports)); peak != nil {
				return of(peak)
			}
			return nil
		}
		var oldEnds, newEnds []*uint64
		for _, group := range olds {
			oldEnds = append(oldEnds, endOf(group...))
		}
		for _, now := range news {
			newEnds = append(newEnds, endOf(now))
		}
		return newChange([]*uint64{joinFigures(oldEnds, highest)}, joinFigures(newEnds, highest))
	}
	return Totals{
		PeakMemoryBytes:       compare(highest, func(r *report.Report) *uint64 { return r.Totals.PeakMemoryBytes }),
		PeakMemoryLowerBytes:  end(func(peak *estimate.Range) *uint64 { return &peak.Lower }),
		PeakMemoryUpperBytes:  end(func(peak *estimate.Range) *uint64 { return peak.Upper }),
		PeakSharedBytes:       compare(highest, func(r *report.Report) *uint64 { return r.Totals.PeakSharedBytes }),
		PeakPrivateBytes:      compare(highest, func(r *report.Report) *uint64 { return r.Totals.PeakPrivateBytes }),
		PeakPrivateUpperBytes: compare(highest, func(r *report.Report) *uint64 { return r.Totals.PeakPrivateUpperBytes }),
		PeakRSSBytes:          compare(highest, func(r *report.Report) *uint64 { return r.Totals.PeakRSSBytes }),
		Duration:              compare(highest, durationOf),
		CPU:                   compare(sum, func(r *report.Report) *uint64 { return wholeMillis(r.Totals.CPU) }),
		Starved:               compare(sum, func(r *report.Report) *uint64 { return wholeMillis(r.Totals.Starved) }),
		Processes:             compare(sum, func(r *report.Report) *uint64 { return count(&r.Totals.Processes) }),
		Leaked:                compare(sum, func(r *report.Report) *uint64 { return count(&r.Totals.Leaked) }),
		Crashed:               compare(sum, func(r *report.Report) *uint64 { return count(&r.Totals.Crashed) }),
		Deaths:                compare(sum, func(r *report.Report) *uint64 { return count(r.Totals.Deaths) }),
	}
}

func figuresOf(reports []*input, figure func(*report.Report) *uint64) []*uint64 {
	figures := make([]*uint64, len(reports))
	for i, r := range reports {
		figures[i] = figure(r.Report)
	}
	return figures
}

func highest(a, b uint64) uint64 { return max(a, b) }

// sum stops at the largest figure whose difference from another fits a Change.
func sum(a, b uint64) uint64 { return min(a+b, math.MaxInt64) }

func count(n *int) *uint64 {
	if n == nil {
		return nil
	}
	return new(uint64(*n))
}

func wholeMillis(t *report.Millis) *uint64 {
	if t == nil {
		return nil
	}
	return new(uint64(math.Round(float64(max(*t, 0)))))
}

// durationOf returns nil for a report that has none.
func durationOf(r *report.Report) *uint64 {
	if r.Job.Duration == 0 {
		return nil
	}
	return wholeMillis(&r.Job.Duration)
}
