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
	wantInSummaryAndMarkdown(t, reporttest.Starved(), `2 workers of 250 MiB and 1.2 CPUs each; 2 fit,\s+limited\s+by`)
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
