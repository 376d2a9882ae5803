package reporttest

import "github.com/brood/brood/internal/report"

// Timing returns a timing in which every figure is known.
func Timing(cpu, wait, starved report.Millis, pace report.Pace) report.Timing {
	return report.Timing{CPU: &cpu, CPUWait: &wait, Starved: &starved, Pace: &pace}
}

// Starved is Grown with time, beside busy neighbours. "pays by card" takes 5 s, of which it is starved for 3.5 s.
// "logs in" waits, fails, and passes on its retry.
func Starved() *report.Report {
	r := Grown()
	r.Totals.Timing = Timing(5300, 9100, 3700, report.Starved)
	r.CPU = report.CPU{
		Available: new(2.0), Used: new(0.59), Wanted: new(1.6), Neighbours: new(1.2), Cause: new(report.Neighbours),
	}
	r.CPUTimeline = []report.CPUSample{
		{At: 0, Used: 1.2, Waiting: new(0.1)}, {At: 900, Used: 0.3, Waiting: new(0.05)},
		{At: 3000, Used: 0.6, Waiting: new(1.75)}, {At: 8000, Used: 0.59, Waiting: new(0.05)},
	}
	w := r.Workers
	w.CPU, w.EachCPUs, w.FitByCPU, w.Fit = new(report.Millis(5000)), new(1.25), new(2), new(2)
	r.Browsers[0].Timing = Timing(4000, 7000, 3400, report.Starved)

	set := func(s *report.Span, outcome string, timing report.Timing) {
		s.Process, s.Outcome, s.Timing = new("p0"), &outcome, timing
	}
	retried, slow := &r.Marks[0], &r.Marks[1]
	set(&retried.Spans[0], report.TestFailed, Timing(630, 100, 40, report.Waiting))
	set(&retried.Spans[1], report.TestPassed, Timing(400, 20, 10, report.Busy))
	set(&slow.Spans[0], report.TestPassed, Timing(3000, 8750, 3500, report.Starved))
	retried.Timing, slow.Timing = Timing(1030, 120, 50, report.Waiting), slow.Spans[0].Timing
	retried.Retries, slow.Retries = new(1), new(0)
	return r
}
