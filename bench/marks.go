package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/brood/brood/internal/adapter"
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/diff"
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
	command, err := plan.Write(dir, modules)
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

func markAccuracy(e *env) (figures []figure, err error) {
	for _, a := range adapter.All {
		found, err := e.markAccuracyOf(a.Harness)
		if err != nil {
			return nil, err
		}
		figures = append(figures, found...)
	}
	return figures, nil
}

// markAccuracyOf counts how often brood ranks a heavy and a leaky test first, and how often
// `brood diff` is wrong. It makes ten equal runs, and two in which one test takes half as
// much again. Each equal run is followed by three others, which are the baseline for it
// and for the two heavier runs.
func (e *env) markAccuracyOf(harness string) ([]figure, error) {
	const runs = 10
	run := func(large, small int) (*report.Report, suite.Plan, error) {
		plan, err := planWithBrowser(harness, 2, suite.Uniform(6, 5, suite.Test{Takes: 1, Millis: 30}))
		if err != nil {
			return nil, plan, err
		}
		plan.Files[2].Tests[1].Keeps = 50
		plan.Files[3].Tests[2].Takes = large
		plan.Files[4].Tests[3].Takes = small
		r, err := e.runSuite(plan)
		return r, plan, err
	}
	var reports []*report.Report
	var named, falseAlarms, missedLarge, missedSmall int
	for range runs {
		r, plan, err := run(200, 60)
		if err != nil {
			return nil, err
		}
		if r.RankedMarks()[0].Name == plan.Mark("f3", "t2") && r.MarksThatKept(0)[0].Name == plan.Mark("f2", "t1") {
			named++
		}
		reports = append(reports, r)
	}
	large, _, largeErr := run(300, 60)
	small, _, smallErr := run(200, 90)
	var limits diff.Limits
	if err := errors.Join(largeErr, smallErr, limits.MaxMarkGrowth.Set("20%")); err != nil {
		return nil, err
	}
	for i, own := range reports {
		baseline := slices.Concat(reports, reports)[i+1 : i+4]
		failures := func(r *report.Report) int {
			// Judge returns an error only for a limit that is too large, which 20% is not.
			if failed, _ := diff.Compare(append(slices.Clone(baseline), r)...).Judge(limits); failed {
				return 1
			}
			return 0
		}
		falseAlarms += failures(own)
		missedLarge += 1 - failures(large)
		missedSmall += 1 - failures(small)
	}
	return []figure{
		count(harness+": runs that rank the heavy and the leaky test first", named).always(runs),
		count(harness+": unchanged runs that fail `--max-mark-growth 20%`", falseAlarms).always(0),
		count(harness+": comparisons that miss a test of 200 MiB which grew by half", missedLarge).always(0),
		count(harness+": the same for one of 60 MiB", missedSmall).always(0),
	}, nil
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
