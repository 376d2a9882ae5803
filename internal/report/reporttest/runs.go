package reporttest

import (
	"fmt"
	"time"

	"github.com/brood/brood/internal/report"
)

// Run returns the nth hourly run of the job "e2e", at the commit "cN" of the branch main. It peaks at 500 MiB, takes
// 60 s and 40 s of CPU time, and has no marks.
func Run(n int) *report.Report {
	id := fmt.Sprint(n)
	r := &report.Report{
		Schema: report.Schema, Source: "bpf", Evidence: report.Evidence{Complete: true},
		Job: report.Job{
			Name: "e2e", Root: "p0", Status: new(0), Duration: 60_000,
			StartedAt: time.Date(2026, 1, 2, n, 0, 0, 0, time.UTC),
			CI:        &report.CI{System: "github", Run: id, PipelineRun: id, Attempt: 1, Commit: "c" + id, Branch: "main"},
		},
		Host:       report.Host{Arch: "amd64", CPUs: 4, MemoryBytes: mib(16_000)},
		Resolution: report.Resolution{Memory: report.Counted},
		Processes:  []report.Process{process(0, -1, "node", "", 50, 0, 0)},
	}
	r.Totals.PeakMemoryBytes, r.Totals.Timing = mib(500), Timing(40_000, 0, 0, report.Busy)
	return r
}

// AddTest adds a test that starts from 100 MiB, and computes for all of its time. Without outcomes it passes.
func AddTest(r *report.Report, name string, grewMiB float64, took report.Millis, outcomes ...string) *report.Mark {
	m := report.Mark{Name: name, Kind: report.TestMark, Duration: &took, Timing: Timing(took, 0, 0, report.Busy)}
	m.GrewBytes = new(uint64(grewMiB * MiB))
	m.PeakMemoryBytes = new(*m.GrewBytes + 100*MiB)
	if len(outcomes) == 0 {
		outcomes = []string{report.TestPassed}
	}
	for _, outcome := range outcomes {
		m.Spans = append(m.Spans, report.Span{Outcome: &outcome, Timing: m.Timing})
	}
	r.Marks = append(r.Marks, m)
	return &r.Marks[len(r.Marks)-1]
}

// Runs returns 30 runs with some noise. At c20 the test "NAME steps" and the job grow by 100 MiB. "NAME creeps" takes
// longer each time, and "NAME flakes" is starved and retried in every tenth run. The run of c7 fails.
func Runs(name string) (all []*report.Report) {
	for i := range 30 {
		r := Run(i)
		added := float64(100*(i/20) + i*7%5)
		*r.Totals.PeakMemoryBytes += uint64(added * MiB)
		*r.Totals.CPU += report.Millis(i * 730 % 1900)
		AddTest(r, name+" steps", 50+added, 800)
		AddTest(r, name+" creeps", 10, report.Millis(1000+40*i+i*37%50))
		if i%10 == 3 {
			AddTest(r, name+" flakes", 10, 500, report.TestFailed, report.TestPassed).Spans[0].Pace = new(report.Starved)
		} else {
			AddTest(r, name+" flakes", 10, 500)
		}
		if i == 7 {
			r.Job.Status = new(1)
		}
		all = append(all, r)
	}
	return all
}
