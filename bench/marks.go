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
func (l *lab) runSuite(plan suite.Plan) (*report.Report, error) {
	dir, err := os.MkdirTemp(l.scratch, plan.Harness)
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
	for _, args := range [][]string{{"init", plan.Harness}, append([]string{"run", "--source", "bpf", "--json", "report.json", "--"}, command...)} {
		cmd := l.command(l.brood(args...)...)
		cmd.Dir = dir
		if output, err := cmd.CombinedOutput(); err != nil {
			return nil, fmt.Errorf("%s: %w\n%s", plan.Harness, err, output)
		}
	}
	return report.Load(filepath.Join(dir, "report.json"))
}

// withPages gives Playwright's tests a browser.
func withPages(plan suite.Plan) (_ suite.Plan, err error) {
	if plan.Harness == "playwright" {
		plan.Browser, err = chromium.HeadlessShell.Find()
	}
	return plan, err
}

func guiltyTests(l *lab) (figures []figure, err error) {
	for _, a := range adapter.All {
		found, err := l.guiltyTestsOf(a.Harness)
		if err != nil {
			return nil, err
		}
		figures = append(figures, found...)
	}
	return figures, nil
}

// guiltyTestsOf holds each of ten runs against the next three, and two runs with a heavier test against each three.
func (l *lab) guiltyTestsOf(harness string) ([]figure, error) {
	const runs = 10
	run := func(large, small int) (*report.Report, suite.Plan, error) {
		plan, err := withPages(suite.Plan{Harness: harness, Workers: 2, Files: suite.Uniform(6, 5, suite.Test{Takes: 1, Millis: 30})})
		if err != nil {
			return nil, plan, err
		}
		plan.Files[2].Tests[1].Keeps, plan.Files[3].Tests[2].Takes, plan.Files[4].Tests[3].Takes = 50, large, small
		r, err := l.runSuite(plan)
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
		failures := func(r *report.Report) int {
			others := slices.Concat(reports, reports)[i+1 : i+4]
			if failed, _ := diff.Compare(append(slices.Clone(others), r)...).Judge(limits); failed { // 20% is never too large.
				return 1
			}
			return 0
		}
		falseAlarms, missedLarge, missedSmall = falseAlarms+failures(own), missedLarge+1-failures(large), missedSmall+1-failures(small)
	}
	return []figure{
		count(harness+": runs that rank both guilty tests first", named).always(runs),
		count(harness+": unchanged runs that fail `--max-mark-growth 20%`", falseAlarms).always(0),
		count(harness+": comparisons that miss a test of 200 MiB which grew by half", missedLarge).always(0),
		count(harness+": the same for one of 60 MiB", missedSmall).always(0),
	}, nil
}

func predictedPeaks(l *lab) (figures []figure, err error) {
	for _, harness := range []string{"playwright", "jest"} {
		var reports []*report.Report
		for _, workers := range []int{2, 4} {
			plan, err := withPages(suite.Plan{Harness: harness, Workers: workers, Files: suite.Uniform(8, 3, suite.Test{Takes: 60, Millis: 500})})
			if err != nil {
				return nil, err
			}
			r, err := l.runSuite(plan)
			if err != nil {
				return nil, err
			} else if r.Workers == nil || r.Workers.Count != workers {
				return nil, fmt.Errorf("%s on %d workers: the report has %+v", harness, workers, r.Workers)
			}
			reports = append(reports, r)
		}
		w, measured := reports[0].Workers, *reports[1].Totals.PeakMemoryBytes
		figures = append(figures, mebibytes(harness+": measured", measured),
			excess(harness+": predicted, above that", w.BaseBytes+4*w.EachBytes, measured).within(15))
	}
	return figures, nil
}

func adapterCosts(l *lab) (figures []figure, err error) {
	const tests = 1000
	for _, a := range adapter.All {
		var cpu [2]time.Duration
		step := func(side int) func() error {
			return func() error {
				r, err := l.runSuite(suite.Plan{Harness: a.Harness, Workers: 1, Files: suite.Uniform(10, tests/10, suite.Test{}), WithoutAdapter: side == 0})
				if err == nil && len(r.Marks) < side*tests {
					err = fmt.Errorf("%s set %d marks", a.Harness, len(r.Marks))
				} else if err == nil {
					cpu[side] = r.Totals.CPU.Duration()
				}
				return err
			}
		}
		if err := l.inTurn(step(0), step(1)); err != nil {
			return nil, err
		}
		figures = append(figures, millis(a.Harness+": CPU that the adapter adds to a test", (cpu[1]-cpu[0])/tests).atMost(2))
	}
	const calls = 200
	_, took, err := l.timed(l.brood("run", "--source", "bpf", "--", "sh", "-c", fmt.Sprintf(`for i in $(seq %d); do "$0" mark "$i"; done`, calls), l.binary)...)
	return append(figures, millis("one call of `brood mark`", took/calls)), err
}
