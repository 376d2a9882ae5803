package main

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/brood/brood/internal/report"
)

// A testRun is one test of one run of a suite.
type testRun struct {
	load
	report.Mark
	// idleMillis and idleCPUMillis are the test's medians on the same CPUs, with no hogs.
	idleMillis, idleCPUMillis float64
}

// addIdleFigures takes the runs of one suite on one number of CPUs.
func addIdleFigures(runs []testRun) {
	durations, cpus := map[string][]float64{}, map[string][]float64{}
	for _, r := range runs {
		if r.hogs == 0 {
			durations[r.Name] = append(durations[r.Name], float64(*r.Duration))
			cpus[r.Name] = append(cpus[r.Name], float64(*r.CPU))
		}
	}
	for i, r := range runs {
		runs[i].idleMillis = median(durations[r.Name])
		runs[i].idleCPUMillis = median(cpus[r.Name])
	}
}

// truePace uses nothing of brood's estimate. A test was starved if it took at least 100 ms longer than when idle, and
// that is at least 30% of its duration. Otherwise it was busy if, when idle, its CPU time was 60% of its duration.
func (r testRun) truePace() report.Pace {
	duration := float64(*r.Duration)
	switch lost := duration - r.idleMillis; {
	case lost >= 100 && lost >= 0.3*duration:
		return report.Starved
	case r.idleCPUMillis >= 0.6*r.idleMillis:
		return report.Busy
	}
	return report.Waiting
}

// estimateError is how far "would have taken" is above the idle duration, in percent.
func (r testRun) estimateError() float64 {
	return 100 * (float64(*r.Unstarved(r.Duration))/r.idleMillis - 1)
}

func starvedFigures(runs []testRun) []figure {
	var loaded []testRun
	var starvedWhenIdle int
	var idleSpread []float64
	for _, r := range runs {
		if r.hogs > 0 {
			loaded = append(loaded, r)
			continue
		}
		idleSpread = append(idleSpread, 100*math.Abs(float64(*r.Duration)/r.idleMillis-1))
		if r.Is(report.Starved) {
			starvedWhenIdle++
		}
	}
	middle, high, right := judgeRuns("", loaded)
	figures := []figure{
		count("runs of tests beside hogs", len(loaded)),
		middle.atMost(15), high.atMost(35), right.atLeast(95),
		count("runs of tests on the idle machine", len(idleSpread)),
		count("of which called starved", starvedWhenIdle).always(0),
		{Label: "their own distance from their median: 90th percentile", Unit: "%", Value: percentile(idleSpread, 90)},
	}
	for _, groupOf := range []func(load) string{func(l load) string { return l.harness }, load.cpusText, load.hogsText} {
		var names []string
		groups := map[string][]testRun{}
		for _, r := range loaded {
			name := groupOf(r.load)
			if !slices.Contains(names, name) {
				names = append(names, name)
			}
			groups[name] = append(groups[name], r)
		}
		for _, name := range names {
			middle, high, right := judgeRuns(name+": ", groups[name])
			figures = append(figures, middle, high, right)
		}
	}
	return figures
}

// judgeRuns returns the median and the 90th percentile of the estimate's error, and the share of right paces.
func judgeRuns(prefix string, runs []testRun) (middle, high, right figure) {
	var sizes []float64
	var agreed int
	for _, r := range runs {
		sizes = append(sizes, math.Abs(r.estimateError()))
		if r.Is(r.truePace()) {
			agreed++
		}
	}
	return figure{Label: prefix + `error of "would have taken": median`, Unit: "%", Value: median(sizes)},
		figure{Label: prefix + "the same: 90th percentile", Unit: "%", Value: percentile(sizes, 90)},
		percent(prefix+"right paces", agreed, len(runs))
}

// printRuns writes a row for each run. Its times are milliseconds.
func printRuns(w io.Writer, runs []testRun) {
	const layout = "%-10s %4v %4v  %-20s %8s %6s %7s %8s %6s %8s %6s  %-7s %s\n"
	fmt.Fprintf(w, layout, "harness", "CPUs", "hogs", "test", "duration", "CPU", "starved", "estimate",
		"idle", "idle CPU", "error", "pace", "truth")
	whole := func(value any) string { return fmt.Sprintf("%.0f", value) }
	for _, r := range runs {
		truth := string(r.truePace())
		if !r.Is(r.truePace()) {
			truth += " (wrong)"
		}
		ownName := r.Name[strings.LastIndexAny(r.Name, ">:")+1:]
		fmt.Fprintf(w, layout, r.harness, r.cpus, r.hogs, strings.TrimSpace(ownName),
			whole(*r.Duration), whole(*r.CPU), whole(*r.Starved), whole(*r.Unstarved(r.Duration)),
			whole(r.idleMillis), whole(r.idleCPUMillis), whole(r.estimateError())+"%", *r.Pace, truth)
	}
}
