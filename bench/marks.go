package main

import (
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/brood/brood/internal/adapter"
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/testkit/chromium"
	"github.com/brood/brood/internal/testkit/suite"
)

// runSuite runs a plan under brood, in a directory of its own.
func (e *env) runSuite(plan suite.Plan) (*report.Report, error) {
	dir, err := os.MkdirTemp(e.scratch, plan.Harness)
	if err != nil {
		return nil, err
	}
	modules, err := filepath.Abs(nodeModules)
	if err != nil {
		return nil, err
	}
	command, err := plan.Write(dir, suite.Tools{NodeModules: modules, Python: suite.Python})
	if err != nil {
		return nil, err
	}
	run := append([]string{"run", "--source", "bpf", "--json", "report.json", "--"}, command...)
	for _, args := range [][]string{{"init", plan.Harness}, run} {
		cmd := e.command(e.brood(args...)...)
		cmd.Dir = dir
		if output, err := cmd.CombinedOutput(); err != nil {
			return nil, fmt.Errorf("%s: %w\n%s", plan.Harness, err, output)
		}
	}
	return report.Load(filepath.Join(dir, "report.json"))
}

// planWithBrowser returns a plan in which Playwright's tests take their memory in a browser.
func planWithBrowser(harness string, workers int, files []suite.File) (plan suite.Plan, err error) {
	plan = suite.Plan{Harness: harness, Workers: workers, Files: files}
	if harness == "playwright" {
		plan.Browser, err = chromium.HeadlessShell.Find()
	}
	return plan, err
}

// predictedPeaks compares the peak on four workers with what a run on two predicts for it.
func predictedPeaks(e *env) (figures []figure, err error) {
	for _, harness := range []string{"playwright", "jest"} {
		var reports []*report.Report
		for _, workers := range []int{2, 4} {
			plan, err := planWithBrowser(harness, workers, suite.Uniform(8, 3, suite.Test{Takes: 60, Millis: 500}))
			if err != nil {
				return nil, err
			}
			r, err := e.runSuite(plan)
			if err != nil {
				return nil, err
			}
			if r.Workers == nil || r.Workers.Count != workers {
				return nil, fmt.Errorf("%s on %d workers: the report has %+v", harness, workers, r.Workers)
			}
			reports = append(reports, r)
		}
		predicted := reports[0].Workers.BaseBytes + 4*reports[0].Workers.EachBytes
		measured := *reports[1].Totals.PeakMemoryBytes
		figures = append(figures, mebibytes(harness+": measured", measured),
			excess(harness+": predicted, above that", predicted, measured).within(15))
	}
	return figures, nil
}

func adapterCosts(e *env) (figures []figure, err error) {
	const tests = 1000
	for _, a := range adapter.All {
		var without, with time.Duration
		timeSuite := func(cpu *time.Duration, withAdapter bool) func() error {
			return func() error {
				files := suite.Uniform(10, tests/10, suite.Test{})
				r, err := e.runSuite(suite.Plan{Harness: a.Harness, Workers: 1, Files: files, WithoutAdapter: !withAdapter})
				if err != nil {
					return err
				}
				if withAdapter && len(r.Marks) < tests {
					return fmt.Errorf("%s set %d marks", a.Harness, len(r.Marks))
				}
				*cpu = r.Totals.CPU.Duration()
				return nil
			}
		}
		if err := e.runRotated(timeSuite(&without, false), timeSuite(&with, true)); err != nil {
			return nil, err
		}
		figures = append(figures, millis(a.Harness+": CPU that the adapter adds to a test", (with-without)/tests).atMost(2))
	}
	const calls = 200
	script := fmt.Sprintf(`for i in $(seq %d); do "$0" mark "$i"; done`, calls)
	_, took, err := e.timed(e.brood("run", "--source", "bpf", "--", "sh", "-c", script, e.binary)...)
	return append(figures, millis("one call of `brood mark`", took/calls)), err
}
