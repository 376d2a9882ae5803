package reporttest

import (
	"fmt"

	"github.com/brood/brood/internal/report"
)

// Suite is Starved with n tests that four workers run side by side. A new process takes over after every perProcess
// tests of a worker, and the old one exits a little later.
//
// Test i is named by [SuiteTest]. It takes from 100 to 199 ms, but for the last one, which takes 900 ms. Every 10th is
// starved, and the others are busy or waiting. Every 50th fails and passes on its retry, and every 1,000th fails twice.
func Suite(n, perProcess int) *report.Report {
	const workers = 4
	r := Starved()
	r.Marks = make([]report.Mark, n)
	var clocks [workers]report.Millis
	var current [workers]int
	for i := range r.Marks {
		w := i % workers
		if i/workers%perProcess == 0 {
			current[w] = len(r.Processes)
			r.Processes = append(r.Processes, process(current[w], 0, "worker", "", 50, clocks[w], 0))
		}
		worker := &r.Processes[current[w]]
		took := report.Millis(100 + i*37%100)
		if i == n-1 {
			took = 900
		}
		r.Marks[i] = suiteTest(i, &worker.ID, clocks[w], took)
		clocks[w] = r.Marks[i].Ended + 2
		worker.Exit.At = new(clocks[w] + 30)
		worker.CPU = new((*worker.Exit.At - worker.Started) / 2)
		r.Job.Duration = max(r.Job.Duration, *worker.Exit.At)
	}
	r.Totals.Processes = len(r.Processes)
	return r
}

// SuiteTest returns the name of a test of [Suite].
func SuiteTest(i int) string {
	return fmt.Sprintf("tests/module%d.test.js > a group > case %d", i/100, i)
}

func suiteTest(i int, worker *string, start, took report.Millis) report.Mark {
	nth := i + 1
	outcomes := []string{report.TestPassed}
	if nth%1000 == 0 {
		outcomes = []string{report.TestFailed, report.TestFailed}
	} else if nth%50 == 0 {
		outcomes = []string{report.TestFailed, report.TestPassed}
	}
	timing := func(wall report.Millis) report.Timing {
		switch {
		case nth%10 == 0:
			return Timing(wall/4, wall, wall/2, report.Starved)
		case nth%3 == 0:
			return Timing(wall/8, 0, 0, report.Waiting)
		}
		return Timing(wall*3/4, wall/16, wall/16, report.Busy)
	}
	total := took * report.Millis(len(outcomes))
	m := test(SuiteTest(i), 0, 50, start, start+total)
	m.Duration, m.Timing, m.Retries = &total, timing(total), new(len(outcomes)-1)
	m.Growth = report.Growth{GrewBytes: mib(uint64(i % 40)), KeptBytes: new(int64(0))}
	m.PeakMemoryBytes = mib(uint64(50 + i%40))
	m.Spans = nil
	for _, outcome := range outcomes {
		m.Spans = append(m.Spans, report.Span{
			Started: start, Ended: start + took, Duration: &took, Timing: timing(took), Process: worker, Outcome: &outcome,
			PeakMemoryBytes: m.PeakMemoryBytes, Growth: m.Growth,
		})
		start += took
	}
	return m
}
