package diff

import (
	"slices"
	"strings"
	"testing"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/reporttest"
)

// withMark returns a report whose one mark begins at so many MiB and grows by so many.
func withMark(name string, start, grew uint64) *report.Report {
	r := reporttest.Counted()
	r.Marks = []report.Mark{{Name: name, Growth: report.Growth{GrewBytes: new(grew * reporttest.MiB)}}}
	r.Marks[0].PeakMemoryBytes = new((start + grew) * reporttest.MiB)
	return r
}

func judgeMarkGrowth(t *testing.T, limit string, reports ...*report.Report) *Diff {
	t.Helper()
	var limits Limits
	if err := limits.MaxMarkGrowth.Set(limit); err != nil {
		t.Fatal(err)
	}
	d := Compare(reports...)
	if _, err := d.Judge(limits); err != nil {
		t.Fatal(err)
	}
	return d
}

func TestAMarkFailsOnlyIfItCanBeJudged(t *testing.T) {
	for name, c := range map[string]struct {
		limit string
		start uint64
		// grew has the baselines, and then the new report.
		grew []uint64
		want report.Verdict
	}{
		"the same":             {"20%", 10, []uint64{100, 103, 98, 101}, report.Passed},
		"at the limit":         {"20%", 10, []uint64{100, 120}, report.Passed},
		"grew by half":         {"20%", 10, []uint64{100, 103, 98, 150}, report.Failed},
		"one low outlier":      {"20%", 10, []uint64{100, 101, 85, 150}, report.Failed},
		"from nothing":         {"20%", 10, []uint64{0, 0, 50}, report.Failed},
		"small":                {"20%", 10, []uint64{1, 1, 6}, report.Passed},
		"small in its browser": {"20%", 400, []uint64{20, 20, 50}, report.Passed},
		"small, but by size":   {"2M", 400, []uint64{1, 1, 6}, report.Failed},
		"noisy":                {"20%", 10, []uint64{50, 100, 150, 160}, excused},
		"beyond the noise":     {"20%", 10, []uint64{50, 100, 150, 300}, report.Failed},
	} {
		var reports []*report.Report
		for _, grew := range c.grew {
			reports = append(reports, withMark("cart", c.start, grew))
		}
		gate := judgeMarkGrowth(t, c.limit, reports...).Gates[0]
		if outcome(gate) != c.want || strings.Contains(gate.Message, `"cart"`) != (c.want == report.Failed) {
			t.Errorf("%s: %s, want %s: %s", name, gate.Verdict, c.want, gate.Message)
		}
	}
}

func TestANoisyMarkIsLeftOutByName(t *testing.T) {
	var reports []*report.Report
	for _, grew := range []uint64{50, 100, 150, 160} {
		r := withMark("cart", 10, grew)
		r.Marks = append(r.Marks, withMark("steady", 10, 100).Marks...)
		reports = append(reports, r)
	}
	d := judgeMarkGrowth(t, "20%", reports...)
	isNamed := len(d.Warnings) == 1 && strings.Contains(d.Warnings[0], `"cart"`)
	if d.Gates[0].Verdict != report.Passed || !isNamed || !slices.Equal(d.NoisyMarks, []string{"cart"}) {
		t.Errorf("%+v, with the warnings %q and the noisy marks %q", d.Gates, d.Warnings, d.NoisyMarks)
	}
}

func TestLoadingAFileIsNotJudged(t *testing.T) {
	for kind, want := range map[string]report.Verdict{report.LoadMark: report.Unproven, report.StepMark: report.Failed} {
		const name = "a.test.js (loading)"
		after := withMark(name, 10, 30)
		after.Marks[0].Kind = kind
		gate := judgeMarkGrowth(t, "20%", withMark(name, 10, 3), after).Gates[0]
		if gate.Verdict != want || want == report.Failed && !strings.HasPrefix(gate.Message, "1 step grows more") {
			t.Errorf("%s: %+v", kind, gate)
		}
	}
}

func TestBaselinesGiveTheirMedianAndSpread(t *testing.T) {
	grew := func(mib uint64) *report.Report { return withMark("a", 0, mib) }
	c := Compare(grew(90), grew(500), grew(100), grew(110), grew(105)).MarksGrowth[0]
	row := c.row(func(n uint64) string { return string(rune('0' + n/reporttest.MiB/100)) })
	if *c.Old != 105*reporttest.MiB || *c.Delta != 0 || row.Range != "0 to 5" || row.Spread != "±376%" {
		t.Errorf("got %+v, shown as %+v", c.Change, row)
	}
}

func TestUnlikeBaselinesAreComparedAsFarAsTheyCanBe(t *testing.T) {
	cart := withMark("cart", 10, 100)
	polled := withMark("cart", 10, 100)
	polled.Source = "procfs"
	for name, c := range map[string]struct {
		before  []*report.Report
		want    report.Verdict
		warning string
	}{
		"other marks":       {[]*report.Report{cart, withMark("other", 10, 5)}, report.Failed, "marks: 2 are missing"},
		"one lacks figures": {[]*report.Report{reporttest.Clean(), cart}, report.Failed, "old report 1 lacks"},
		"all lack figures":  {[]*report.Report{reporttest.Clean()}, report.Unproven, "leaves out 1 mark"},
		"one polled":        {[]*report.Report{polled, cart}, report.Failed, "procfs and then bpf"},
		"only polled":       {[]*report.Report{polled}, excused, "the sources differ"},
	} {
		d := judgeMarkGrowth(t, "20%", append(c.before, withMark("cart", 10, 150))...)
		if outcome(d.Gates[0]) != c.want || !strings.Contains(strings.Join(d.Warnings, "\n"), c.warning) {
			t.Errorf("%s: %+v, with %q; want %s, with %q", name, d.Gates[0], d.Warnings, c.want, c.warning)
		}
	}
}

func TestASkippedTestIsNoBaseline(t *testing.T) {
	skipped := withMark("cart", 10, 0)
	skipped.Marks[0].Spans = []report.Span{{Outcome: new(report.TestSkipped)}}
	d := judgeMarkGrowth(t, "20%", skipped, skipped, withMark("cart", 10, 100), withMark("cart", 10, 100))
	if d.Gates[0].Verdict != report.Passed || *d.MarksGrowth[0].Old != 100*reporttest.MiB {
		t.Errorf("%+v, against %d bytes", d.Gates[0], *d.MarksGrowth[0].Old)
	}
}

func TestDoubtsOfMarksFailOnlyTheNewReport(t *testing.T) {
	doubted := withMark("cart", 10, 100)
	doubted.Evidence.MarkDoubts = []string{"an adapter is outdated"}
	for name, c := range map[string]struct {
		reports []*report.Report
		fails   bool
	}{
		"the new one":  {[]*report.Report{withMark("cart", 10, 100), doubted}, true},
		"the baseline": {[]*report.Report{doubted, withMark("cart", 10, 200)}, false},
	} {
		gate := judgeMarkGrowth(t, "20%", c.reports...).Gates[0]
		if gate.Verdict != report.Unproven || gate.FailsBuild != c.fails || !strings.Contains(gate.Message, "outdated") {
			t.Errorf("%s: %+v", name, gate)
		}
	}
}

func TestAWorkersFirstTestFailsOnlyIfItsPeakRoseToo(t *testing.T) {
	for name, c := range map[string]struct {
		start   uint64
		isFirst bool
		want    report.Verdict
	}{
		"the browser was still starting": {150, true, report.Passed},
		"it grew":                        {180, true, report.Failed},
		"a later test":                   {150, false, report.Failed},
	} {
		after := withMark("cart", c.start, 66)
		after.Marks[0].Kind, after.Marks[0].Spans = report.TestMark, []report.Span{{Started: 20, Process: new("worker")}}
		if !c.isFirst {
			earlier := []report.Span{{Started: 10, Process: new("worker")}}
			after.Marks = append(after.Marks, report.Mark{Name: "earlier", Kind: report.TestMark, Spans: earlier})
		}
		if gate := judgeMarkGrowth(t, "20%", withMark("cart", 180, 36), after).Gates[0]; gate.Verdict != c.want {
			t.Errorf("%s: %+v", name, gate)
		}
	}
}
