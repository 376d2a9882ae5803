package main

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/brood/brood/internal/adapter"
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/diff"
	"github.com/brood/brood/internal/testkit/suite"
	"github.com/brood/brood/internal/view/digest"
)

// unevenSizes is what the tests of these benchmarks briefly take, in MiB.
var unevenSizes = []int{1, 1, 1, 5, 10, 20, 30, 60, 80, 120}

// unevenPlan returns one file of tests, whose sizes follow from the seed.
func unevenPlan(harness string, tests int, seed uint64) (suite.Plan, *rand.Rand, error) {
	random := rand.New(rand.NewPCG(seed, 0))
	plan, err := planWithBrowser(harness, 1, suite.Uniform(1, tests, suite.Test{Millis: 30}))
	for i := range plan.Files[0].Tests {
		plan.Files[0].Tests[i].Takes = unevenSizes[random.IntN(len(unevenSizes))]
	}
	return plan, random, err
}

// forEachHarness joins the figures of all harnesses, and puts the harness before each label.
func forEachHarness(measure func(harness string) ([]figure, error)) (all []figure, err error) {
	for _, a := range adapter.All {
		figures, err := measure(a.Harness)
		if err != nil {
			return nil, err
		}
		for _, f := range figures {
			f.Label = a.Harness + ": " + f.Label
			all = append(all, f)
		}
	}
	return all, nil
}

// adapterPeaks runs suites that leave much garbage, each with and without its adapter. Such a suite's peak depends on
// the test in which a collection happens to fall, which any change can shift. So it takes suites of several lengths,
// and does not repeat one.
func adapterPeaks(e *env) ([]figure, error) {
	const suites = 7
	return forEachHarness(func(harness string) ([]figure, error) {
		var percents []float64
		for seed := range uint64(suites) {
			plan, _, err := unevenPlan(harness, 6+3*int(seed), seed)
			if err != nil {
				return nil, err
			}
			plan.Objects = harness != "playwright"
			with, withErr := e.runSuite(plan)
			plan.WithoutAdapter = true
			without, withoutErr := e.runSuite(plan)
			if err := errors.Join(withErr, withoutErr); err != nil {
				return nil, err
			}
			percents = append(percents, excess("", *with.Totals.PeakMemoryBytes, *without.Totals.PeakMemoryBytes).Value)
		}
		inPercent := func(label string, value float64) figure {
			f := percent(label, 0, 1)
			f.Value = value
			return f
		}
		return []figure{
			inPercent(fmt.Sprintf("with, above without: the median of %d suites", suites), median(percents)).within(3),
			inPercent("the lowest", slices.Min(percents)), inPercent("the highest", slices.Max(percents)),
		}, nil
	})
}

// keptRankings counts how often "Kept most" has the one test that keeps 50 MiB, and no other. Each run has other
// sizes, and the leak in another of the first 10 of its 16 tests. Jest and Vitest also run with small objects.
func keptRankings(e *env) ([]figure, error) {
	runs := e.sized(20)
	return forEachHarness(func(harness string) ([]figure, error) {
		alone, blamed, err := e.rankKept(harness, runs, false)
		figures := []figure{
			count(fmt.Sprintf("of %d runs, list the leak and nothing else", runs), alone).atLeast(float64(runs * 19 / 20)),
			count("list an innocent test", blamed).atMost(float64(runs / 20)),
		}
		if err != nil || harness == "playwright" {
			return figures, err
		}
		alone, blamed, err = e.rankKept(harness, runs, true)
		return append(figures,
			count("list the leak and nothing else, with objects for buffers", alone).atLeast(float64(runs*19/20)),
			count("list an innocent test, with objects for buffers", blamed).atMost(float64(runs/20))), err
	})
}

func (e *env) rankKept(harness string, runs int, inObjects bool) (alone, blamed int, err error) {
	for run := range runs {
		plan, random, err := unevenPlan(harness, 16, uint64(run))
		if err != nil {
			return 0, 0, err
		}
		plan.Objects = inObjects
		leak := &plan.Files[0].Tests[random.IntN(10)]
		leak.Takes, leak.Keeps = 1, 50
		r, err := e.runSuite(plan)
		if err != nil {
			return 0, 0, err
		}
		listed := digest.New(r, len(r.Marks)).KeptMost.Entries
		if slices.ContainsFunc(listed, func(e digest.Entry) bool { return e.What != plan.Mark("f0", leak.Name) }) {
			blamed++
		} else if len(listed) == 1 {
			alone++
		}
	}
	return alone, blamed, nil
}

// markGates compares each unchanged run with the three before it. So it does for each run in which a test of 80 MiB
// takes half as much again. Those are separate runs, but share the baselines.
func markGates(e *env) ([]figure, error) {
	const baselines, changed = 3, 6
	var limits diff.Limits
	if err := limits.MaxMarkGrowth.Set("20%"); err != nil {
		return nil, err
	}
	return forEachHarness(func(harness string) ([]figure, error) {
		unchanged, heavier := e.sized(10), e.sized(20)
		if harness == "playwright" {
			unchanged = e.sized(30)
		}
		plan, _, err := unevenPlan(harness, 12, 2)
		var same []*report.Report
		var falseFailures, caught int
		for i := 0; i < baselines+unchanged+heavier && err == nil; i++ {
			isHeavier := i >= baselines+unchanged
			plan.Files[0].Tests[changed].Takes = map[bool]int{false: 80, true: 120}[isHeavier]
			r, err := e.runSuite(plan)
			if err != nil {
				return nil, err
			}
			if !isHeavier {
				same = append(same, r)
			}
			if i < baselines {
				continue
			}
			from := (i - baselines) % unchanged
			d := diff.Compare(append(slices.Clone(same[from:from+baselines]), r)...)
			failed, _ := d.Judge(limits) // Only a limit that is too large is an error.
			if failed && !isHeavier {
				falseFailures++
			} else if failed && strings.Contains(d.Gates[0].Message, plan.Mark("f0", fmt.Sprint("t", changed))) {
				caught++
			}
		}
		return []figure{
			count(fmt.Sprintf("of %d unchanged runs, fail", unchanged), falseFailures).always(0),
			count(fmt.Sprintf("of %d runs in which a test grew by half, fail for it", heavier), caught).
				atLeast(float64(heavier * 19 / 20)),
		}, err
	})
}
