package main

import (
	"testing"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/reporttest"
)

func TestEstimatesAreJudgedByTheIdleRuns(t *testing.T) {
	run := func(name string, hogs int, duration report.Millis, timing report.Timing) testRun {
		return testRun{load: load{"jest", 1, hogs}, Mark: report.Mark{Name: name, Duration: &duration, Timing: timing}}
	}
	runs := []testRun{
		run("computes", 0, 400, reporttest.Timing(400, 0, 0, report.Busy)),
		run("computes", 0, 400, reporttest.Timing(400, 0, 0, report.Busy)),
		run("computes", 0, 900, reporttest.Timing(400, 500, 500, report.Starved)),
		run("sleeps", 0, 400, reporttest.Timing(5, 0, 0, report.Waiting)),
		run("computes", 1, 500, reporttest.Timing(400, 100, 100, report.Busy)),
		run("computes", 3, 1600, reporttest.Timing(400, 1240, 1240, report.Starved)),
		run("computes", 6, 2800, reporttest.Timing(400, 800, 800, report.Waiting)),
		run("sleeps", 6, 480, reporttest.Timing(5, 0, 0, report.Waiting)),
	}
	addIdleFigures(runs)
	got := map[string]string{}
	for _, f := range starvedFigures(runs) {
		got[f.Label] = f.format(f.Value)
	}
	// The errors are 0, 10, 400 and 20%.
	for label, want := range map[string]string{
		`error of "would have taken": median`: "15%", "the same: 90th percentile": "400%", "right paces": "75%",
		"of which called starved": "1", "6 hogs: right paces": "50%",
	} {
		if got[label] != want {
			t.Errorf("%s is %s, want %s", label, got[label], want)
		}
	}
}
