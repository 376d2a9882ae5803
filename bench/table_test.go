package main

import (
	"math"
	"slices"
	"testing"
)

func TestSummarise(t *testing.T) {
	share := figure{Label: "x", Unit: "%"}
	for name, c := range map[string]struct {
		figure figure
		values []float64
		want   row
	}{
		"no target":       {share, []float64{1, 2}, row{"x", "1.5%", "1 to 2", "", ""}},
		"by the median":   {share.atMost(2), []float64{9, 1, 2}, row{"x", "2%", "1 to 9", "at most 2%", "met"}},
		"under is strict": {share.under(2), []float64{2}, row{"x", "2%", "", "under 2%", "**missed**"}},
		"too low":         {share.within(3), []float64{-4}, row{"x", "-4%", "", "within 3%", "**missed**"}},
		"one bad round":   {count("x", 0).always(0), []float64{0, 1, 0}, row{"x", "0", "0 to 1", "always 0", "**missed**"}},
		"unknown":         {share.atLeast(3), []float64{math.NaN()}, row{"x", "NaN%", "", "at least 3%", "**missed**"}},
	} {
		if got := summarise(c.figure, c.values); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

var withBase = options{base: "brood", shrink: 1}

func TestComparisonsNeedABase(t *testing.T) {
	without := options{shrink: 1}
	all, err := choose("", 0, without)
	if err != nil || slices.ContainsFunc(all, func(b benchmark) bool { return b.needsBase }) {
		t.Errorf("the default run has a comparison, or failed (%v)", err)
	}
	if _, err := choose("base-start", 0, without); err == nil {
		t.Error("a comparison was chosen without a base")
	}
}

func TestTheLongestRunOnlyWhenNamed(t *testing.T) {
	all, err := choose("", 0, withBase)
	if err != nil {
		t.Fatal(err)
	}
	named, err := choose("^scale|^history-|drift-suite|mixes-guest|starved-procfs|size-suite", 0, withBase)
	if err != nil || len(named) == 0 || len(all)+len(named) != len(benchmarks) {
		t.Errorf("of %d benchmarks %d run by default and %d by name (%v)", len(benchmarks), len(all), len(named), err)
	}
}
