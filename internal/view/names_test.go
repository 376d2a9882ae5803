package view_test

import (
	"errors"
	"html"
	"io"
	"regexp"
	"strings"
	"testing"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/diff"
	"github.com/brood/brood/internal/report/gate"
	"github.com/brood/brood/internal/report/reporttest"
	"github.com/brood/brood/internal/view"
	"github.com/brood/brood/internal/view/digest"
	"github.com/brood/brood/internal/view/summary"
)

// allOutputs renders a report, and its diff with a baseline, in every way that brood can.
func allOutputs(t *testing.T, baseline, r *report.Report, style summary.Style) map[string]string {
	t.Helper()
	changes := diff.Compare(baseline, r)
	var limits diff.Limits
	if err := errors.Join(limits.MaxMemoryGrowth.Set("1%"), limits.MaxMarkGrowth.Set("1%")); err != nil {
		t.Fatal(err)
	}
	if _, err := changes.Judge(limits); err != nil {
		t.Fatal(err)
	}
	renderers := map[string]func(io.Writer) error{
		"summary":      func(w io.Writer) error { return summary.Write(w, r, style) },
		"quiet":        func(w io.Writer) error { return summary.WriteQuiet(w, r, style) },
		"alert":        func(w io.Writer) error { return summary.WriteAlert(w, r, nil, style) },
		"diff summary": func(w io.Writer) error { return summary.WriteDiff(w, changes, style) },
		"diff quiet":   func(w io.Writer) error { return summary.WriteQuietDiff(w, changes, style) },
	}
	for _, format := range view.Formats {
		renderers[format.Flag] = func(w io.Writer) error { return format.Report(w, r, format.MaxBytes) }
		if format.Diff != nil {
			renderers["diff "+format.Flag] = func(w io.Writer) error { return format.Diff(w, changes, format.MaxBytes) }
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

func TestNoViewCutsAName(t *testing.T) {
	// Nothing else in any output has these letters, so each that is not part of a whole name shows a cut.
	name := strings.Repeat("ж", 200) + "ю" + strings.Repeat("ж", 200)
	baseline, r := reporttest.Named(name), reporttest.Named(name)
	baseline.Marks[0].GrewBytes, r.Marks[0].GrewBytes = mib(10), mib(200)
	r.Timeline[3].ByLabel = map[string]uint64{name: reporttest.MiB}
	r.Deaths[0] = report.Death{Process: "p5", Cause: report.Killed, Sender: &report.Sender{Name: name}, Mark: name}
	r.Gates[len(r.Gates)-1].Verdict = report.Failed
	r.Job.Open = true
	r.Job.Duration = 2000
	// The summary's breakdown has a percentage after the first line of a name.
	wrapping := regexp.MustCompile(`\d+%|\s`)
	for _, terminal := range []bool{false, true} {
		for output, out := range allOutputs(t, baseline, r, summary.Style{Terminal: terminal}) {
			pieces := strings.Split(wrapping.ReplaceAllString(out, ""), name)
			if len(pieces) == 1 || strings.ContainsAny(strings.Join(pieces, ""), "жю") {
				t.Errorf("the %s lacks the name, or cuts it:\n%s", output, strings.Join(pieces, "NAME"))
			}
		}
	}
}

func TestViewsCallAMarkByItsKind(t *testing.T) {
	for kind, noun := range map[string]string{
		report.TestMark: "test", report.StepMark: "step", report.FileMark: "file", report.LoadMark: "file",
		report.FixtureMark: "fixture", "": "mark", reporttest.Attack: "mark",
	} {
		baseline, r := reporttest.Grown(), reporttest.Troubled()
		r.Marks = reporttest.Grown().Marks
		r.Marks[1].GrewBytes = mib(400)
		for i := range r.Marks {
			baseline.Marks[i].Kind, r.Marks[i].Kind = kind, kind
		}
		r.Job.Open = true
		r.Job.Duration = 5000
		gate.Limits{FailOnLeak: true}.Judge(r)
		outputs := allOutputs(t, baseline, r, summary.Style{})
		inMark := "in " + noun + ` "pays by card"`
		title := digest.Capitalise(noun)
		for output, phrases := range map[string][]string{
			"summary":       {inMark, "Open " + noun + "s"},
			"quiet":         {inMark},
			"alert":         {inMark},
			"annotations":   {inMark},
			"markdown":      {inMark, title + "s that grew the most", title + "s that kept the most", "| " + title + " |"},
			"html":          {inMark, "<h2>" + title + "s</h2>", "Open " + noun + "s", ">" + title + "</th>"},
			"diff summary":  {"Growth by " + noun},
			"diff markdown": {"Growth by " + noun},
		} {
			unwrapped := strings.Join(strings.Fields(html.UnescapeString(outputs[output])), " ")
			for _, phrase := range phrases {
				isLeftOut := kind == report.LoadMark &&
					(strings.HasSuffix(phrase, "kept the most") || strings.HasPrefix(phrase, "Growth by"))
				if strings.Contains(unwrapped, phrase) == isLeftOut {
					t.Errorf("for the kind %q, the %s is wrong about %q", kind, output, phrase)
				}
			}
		}
	}
}

func TestAListOfSeveralKindsNamesThemAll(t *testing.T) {
	for kinds, want := range map[string]report.Noun{
		"load test file":     {One: "test or file", Many: "tests and files"},
		"fixture step test":  {One: "test, step or fixture", Many: "tests, steps and fixtures"},
		"test something-new": {One: "mark", Many: "marks"},
	} {
		if got := report.NounFor(strings.Fields(kinds)...); got != want {
			t.Errorf("%s: got %+v", kinds, got)
		}
	}
}
