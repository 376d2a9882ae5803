package reporttest

import (
	"github.com/brood/brood/internal/estimate"
	"github.com/brood/brood/internal/report"
)

// Counted is Clean with its shared memory counted. Its memory peaks
// at 600 MiB in the first mark, and its private memory at 400 MiB in the second.
func Counted() *report.Report {
	peak := func(shared, memory uint64, at report.Millis) report.MemoryPeak {
		return report.MemoryPeak{PeakSharedBytes: mib(shared), PeakMemoryBytes: mib(memory), PeakMemoryAt: &at}
	}
	r := Clean()
	r.Resolution.Memory = report.Counted
	r.Host.LimitUse = &report.LimitUse{CacheBytes: mib(120), KernelBytes: mib(16)}
	r.Totals.MemoryPeak = peak(400, 600, 1400)
	SetPeak(r, 600, 600, 600)
	r.Totals.SharedBytes = mib(0)
	r.Browsers[0].MemoryPeak = peak(400, 540, 1400)
	r.Marks[0].MemoryPeak, r.Marks[1].MemoryPeak = peak(400, 600, 1400), peak(50, 450, 4200)
	r.AtMemoryPeak = []report.Part{
		{Process: new("p1"), PrivateBytes: 80 * MiB},
		{Process: new("p0"), PrivateBytes: 60 * MiB},
		{PrivateBytes: 60 * MiB},
		{SharedBytes: 400 * MiB},
	}
	for i, shared := range []uint64{0, 400, 50, 50, 50, 0} {
		r.Timeline[i].SharedBytes = mib(shared)
	}
	return r
}

// SetPeak sets the job's peak of memory and its range, in MiB. An upper end of 0 is none.
func SetPeak(r *report.Report, lower, best, upper uint64, doubts ...string) {
	t := &r.Totals
	t.PeakMemoryLowerBytes = mib(lower)
	t.PeakMemoryBytes = mib(best)
	t.PeakMemoryUpperBytes = nil
	if upper > 0 {
		t.PeakMemoryUpperBytes = mib(upper)
	}
	t.PeakMemoryDoubts = doubts
}

// Doubted is Counted with a wide range, from 410 to 850 MiB.
func Doubted() *report.Report {
	r := Counted()
	SetPeak(r, 410, 600, 850, "up to 190 MiB were given back with MADV_FREE", "the daemon nx grew by 250 MiB")
	return r
}

// Sampled is Counted as samples of PSS give it. They prove 550 MiB.
func Sampled() *report.Report {
	r := Counted()
	r.Resolution.Memory = report.Sampled
	SetPeak(r, 550, 600, 0, estimate.DoubtSampled)
	r.Totals.SharedBytes = nil
	return r
}

// Grown is Counted with growth, workers and labels. "logs in" keeps 50 MiB, and
// "pays by card" grows by 220 MiB. "logs in" is tried again after it.
func Grown() *report.Report {
	span := func(from, to report.Millis, peak, grew uint64, kept int64) report.Span {
		growth := report.Growth{GrewBytes: mib(grew), KeptBytes: new(kept * MiB)}
		return report.Span{Started: from, Ended: to, Duration: new(to - from), PeakMemoryBytes: mib(peak), Growth: growth}
	}
	r := Counted()
	retried, heavy := &r.Marks[0], &r.Marks[1]
	retried.Spans = []report.Span{span(900, 3000, 600, 60, 50), span(8000, 8500, 300, 10, -5)}
	retried.Ended, retried.Duration = 8500, new(report.Millis(2600))
	heavy.Spans = []report.Span{span(3000, 8000, 450, 220, 0)}
	retried.Growth, heavy.Growth = retried.Spans[0].Growth, heavy.Spans[0].Growth
	r.Host.RoomBytes = mib(1000)
	r.Workers = &report.Workers{
		Count: 2, Label: "jest worker", BaseBytes: 100 * MiB, EachBytes: 250 * MiB, FitByMemory: new(2),
	}
	r.Processes[0].Label = "jest"
	for i := range r.Timeline {
		r.Timeline[i].ByLabel = map[string]uint64{"jest": 55 * MiB}
	}
	return r
}
