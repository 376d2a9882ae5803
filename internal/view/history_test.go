package view_test

import (
	"errors"
	"fmt"
	"html"
	"io"
	"path/filepath"
	"strings"
	"testing"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/history"
	"github.com/brood/brood/internal/report/reporttest"
	"github.com/brood/brood/internal/view"
	"github.com/brood/brood/internal/view/summary"
)

func historyOutputs(t *testing.T, reports []*report.Report, damaged ...error) map[string]string {
	t.Helper()
	var c history.Collector
	for i, r := range reports {
		c.Add(fmt.Sprint(i, ".json"), r)
	}
	h := c.History("", damaged)
	renderers := map[string]func(io.Writer) error{
		"summary": func(w io.Writer) error { return summary.WriteHistory(w, h, summary.Style{Blocks: true}) },
	}
	for _, format := range view.Formats {
		if format.History != nil {
			renderers[format.Flag] = func(w io.Writer) error { return format.History(w, h, format.MaxBytes) }
		}
	}
	outputs := map[string]string{}
	for name, render := range renderers {
		var out strings.Builder
		if err := render(&out); err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		outputs[name] = out.String()
	}
	return outputs
}

func unwrapped(output string) string {
	return strings.Join(strings.Fields(html.UnescapeString(output)), " ")
}

func TestEachViewOfAHistoryHasItsFindings(t *testing.T) {
	for name, output := range historyOutputs(t, reporttest.Runs("cart"), errors.New("read cut.json: truncated")) {
		phrases := []string{
			"peak memory stepped up from 502 MiB to 602 MiB at c20; 1 test is flaky", `memory growth of test "cart steps"`,
			"over 30 runs since c0", `CPU time of test "cart creeps"`, "cart flakes", "3 of 30", "starved when it failed",
			"30 runs on main, 2026-01-02 to 2026-01-03",
		}
		if name == "json" {
			phrases = nil
		}
		for _, phrase := range append(phrases, "read cut.json: truncated", "1 failed with status 1") {
			if !strings.Contains(unwrapped(output), phrase) {
				t.Errorf("the %s lacks %q:\n%.3000s", name, phrase, output)
			}
		}
		if strings.Contains(unwrapped(output), `wall time of test`) {
			t.Errorf("the %s repeats a rise of CPU time as one of wall time", name)
		}
	}
}

func TestAHistoryBlamesNoCommitThatItIsUnsureOf(t *testing.T) {
	for phrase, edit := range map[string]func(all []*report.Report){
		"between c19 and c21":     func(all []*report.Report) { all[20].Job.Status = new(1) },
		"between two runs of c19": func(all []*report.Report) { all[20].Job.CI.Commit = "c19" },
		"at 20.json":              func(all []*report.Report) { all[20].Job.CI = nil },
		"at 0123abc":              func(all []*report.Report) { all[20].Job.CI.Commit = strings.Repeat("0123abcd", 5) },
		"near c2":                 func(all []*report.Report) { *all[20].Totals.PeakMemoryBytes = 550 * reporttest.MiB },
	} {
		all := reporttest.Runs("cart")
		edit(all)
		headline, _, _ := strings.Cut(historyOutputs(t, all)["summary"], "\n\n")
		if !strings.Contains(unwrapped(headline), phrase) {
			t.Errorf("the headline lacks %q: %s", phrase, headline)
		}
	}
}

func TestAShortHistoryClaimsNoCalm(t *testing.T) {
	for runs, phrase := range map[int]string{1: "too few", 5: "too few", 6: "no lasting rise"} {
		for name, output := range historyOutputs(t, reporttest.Runs("cart")[:runs]) {
			if name != "json" && !strings.Contains(output, "brood: "+phrase) {
				t.Errorf("the %s of %d runs lacks %q:\n%.1000s", name, runs, phrase, output)
			}
		}
	}
}

func TestNamesInAHistoryStayText(t *testing.T) {
	all := reporttest.Runs(reporttest.Attack)
	for i, r := range all {
		r.Job.Name, r.Job.CI.Branch, r.Job.CI.Commit = reporttest.Attack, reporttest.Attack, fmt.Sprint(reporttest.Attack, i)
		r.Host.Arch = fmt.Sprint(reporttest.Attack, i/29)
	}
	for name, output := range historyOutputs(t, all, errors.New(reporttest.Attack)) {
		unwanted := []string{"\x1b", "\u009b", "\u202e", "\xff", "\n::", "##[error]"}
		if name == "html" || name == "markdown" {
			unwanted = append(unwanted, "<img")
		}
		if name == "markdown" {
			unwanted = append(unwanted, "[a](")
		}
		for _, piece := range unwanted {
			if strings.Contains(output, piece) {
				t.Errorf("the %s has %q", name, piece)
			}
		}
	}
}

func TestTheSummaryOfAFleetFitsAboutAScreen(t *testing.T) {
	var all []*report.Report
	for job := range 40 {
		for _, r := range reporttest.Runs("cart") {
			r.Job.Name = fmt.Sprint("job ", job)
			all = append(all, r)
		}
	}
	output := historyOutputs(t, all)["summary"]
	if lines := strings.Count(output, "\n"); lines > 30 || !strings.Contains(output, "more, which --html shows") {
		t.Errorf("the summary has %d lines:\n%s", lines, output)
	}
}

func TestAStepOfTheJobCountsItsNewTests(t *testing.T) {
	all := reporttest.Runs("cart")
	for i, r := range all[18:] {
		reporttest.AddTest(r, fmt.Sprint("came with run ", 18+i), 1, 1)
	}
	// The step may have come with either run, since the first of them fails.
	all[20].Job.Status = new(1)
	for name, output := range historyOutputs(t, all) {
		if name != "json" && strings.Count(unwrapped(output), "with 2 new tests") != 1 {
			t.Errorf("the %s does not count the new tests once:\n%.3000s", name, output)
		}
	}
}

func TestStoredReportsHaveAHistory(t *testing.T) {
	paths, _ := filepath.Glob("../../testdata/reports/*/[^d]*.json") // The others are diffs.
	var all []*report.Report
	for _, path := range append(paths, "../../testdata/reports/v1.json") {
		r, err := report.Load(path)
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, r)
	}
	for name, output := range historyOutputs(t, all) {
		text, _, _ := strings.Cut(output, "<script>")
		if strings.Contains(text, "NaN") || !strings.Contains(text, "sh suite.sh") {
			t.Errorf("the %s:\n%.3000s", name, output)
		}
	}
}
