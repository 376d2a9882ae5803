package view_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/reporttest"
	"github.com/brood/brood/internal/view/summary"
)

func wantInSummaryAndMarkdown(t *testing.T, r *report.Report, pattern string) {
	t.Helper()
	all := allOutputs(t, r, r, summary.Style{})
	for _, shown := range []string{all["summary"], strings.ReplaceAll(all["markdown"], `\`, "")} {
		if !regexp.MustCompile("(?is)" + pattern).MatchString(shown) {
			t.Errorf("want %s in:\n%s", pattern, shown)
		}
	}
}

// The mark that grew the most has the lower peak.
func TestMarksAreRankedByGrowth(t *testing.T) {
	wantInSummaryAndMarkdown(t, reporttest.Grown(),
		`grew (the )?most.*220 MiB[^\n]*pays by card.*60.0 MiB[^\n]*logs in.*kept (the )?most.*50.0 MiB[^\n]*logs in`)
}

func TestWorkersAndTheirRoom(t *testing.T) {
	r := reporttest.Grown()
	for room, want := range map[uint64]string{
		1000: "3 fit in 1000 MiB", 400: "1 fits in 400 MiB", 50: "none fits in 50.0 MiB",
	} {
		r.Host.RoomBytes = new(room * reporttest.MiB)
		r.Workers.Fit = r.Workers.FitIn(r.Host.RoomBytes)
		wantInSummaryAndMarkdown(t, r, "2 workers of 250 MiB each; "+want)
	}
	r.Workers.Fit = r.Workers.FitIn(nil)
	wantInSummaryAndMarkdown(t, r, `2 workers of 250 MiB each\.?\n`)
}

func TestALeakIsNotCalledByItsShell(t *testing.T) {
	r := reporttest.Troubled()
	r.Processes[7].Program = &report.Program{Name: "sh", Executable: "/bin/dash"}
	wantInSummaryAndMarkdown(t, r, `worker \(pid 1008\) under sh \(pid 1007\),`)
}

func TestBetweenItsTriesATestIsNotOpen(t *testing.T) {
	if open := reporttest.Grown().MarksAt(5000); len(open) != 1 || open[0] != "pays by card" {
		t.Errorf("open: %q", open)
	}
}
