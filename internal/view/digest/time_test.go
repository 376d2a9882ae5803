package digest

import (
	"fmt"
	"strings"
	"testing"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/reporttest"
)

func TestShortageGivesTheCauseWithItsFigures(t *testing.T) {
	own, neighbours, quota := new(report.OwnWork), new(report.Neighbours), new(report.Quota)
	two := new(2.0)
	for want, cpu := range map[string]report.CPU{
		": the job wanted 7.4 CPUs and had 2":       {Cause: own, Available: two, Wanted: new(7.42)},
		": the job wanted up to 2.4 CPUs and had 2": {Cause: own, Available: two, Wanted: new(2.01)},
		": the job had more work than CPUs":         {Cause: own},

		": processes outside the job used 0.75 of its 1 CPU": {Cause: neighbours, Available: new(1.0), Neighbours: new(0.75)},
		": processes outside the job used 1 of its 2 CPUs, and it wanted 4": {
			Cause: neighbours, Available: two, Neighbours: new(1.0), Wanted: new(4.0),
		},
		": processes outside the job used its CPUs": {Cause: neighbours, Available: two},

		": the job wanted 10 CPUs, and its quota is 0.5": {Cause: quota, Quota: new(0.5), Wanted: new(10.0)},
		": the job ran into its quota of 4 CPUs":         {Cause: quota, Quota: new(4.0), Wanted: two},

		": the hypervisor ran other machines on the job's CPUs, so it got 1.1 of the 2 that it wanted": {
			Cause: new(report.Steal), Used: new(1.1), Wanted: two,
		},
		" (the cause is unknown: no /proc/stat)": {Unknown: "no /proc/stat"},
		"":                                       {},
	} {
		r := reporttest.Starved()
		r.CPU = cpu
		r.CPUTimeline[2].Waiting = new(1.8)
		want = "1 of 2 tests waited for a CPU" + want + ". The test would have taken about 1.5 s, not 5.0 s"
		if got := Shortage(r); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestWhoIsCalledStarved(t *testing.T) {
	for name, test := range map[string]struct {
		edit func(*report.Report)
		want string
	}{
		"a job without marks": {
			func(r *report.Report) { r.Marks = nil },
			"the job waited for a CPU: processes outside the job used 1.2 of its 2 CPUs. " +
				"It would have taken about 5.3 s, not 9.0 s",
		},
		"a build that keeps its CPUs full": {
			func(r *report.Report) {
				r.Marks = nil
				r.Totals.Timing = reporttest.Timing(18_000, 30_000, 0, report.Busy)
				r.CPU = report.CPU{Available: new(2.0), Used: new(2.0), Wanted: new(5.3), Cause: new(report.OwnWork)}
			}, "",
		},
		"a step around the tests is not added to them": {
			func(r *report.Report) {
				step := r.Marks[1]
				step.Kind = report.StepMark
				r.Marks = append(r.Marks, step)
			}, "1 of 2 tests*about 1.5 s, not 5.0 s",
		},
		"a subtest is not added to its test": {
			func(r *report.Report) { r.Marks = append(r.Marks, r.Marks[1]) },
			"2 of 3 tests*about 1.5 s, not 5.0 s",
		},
		"a job that lost far more than its tests": {
			func(r *report.Report) { r.Totals.Starved = new(report.Millis(7500)) },
			"1 of 2 tests*about 1.5 s, not 5.0 s; the whole job about 1.5 s, not 9.0 s",
		},
		"parallel tests are not added up": {
			func(r *report.Report) {
				twin := r.Marks[1]
				twin.Spans = []report.Span{twin.Spans[0]}
				twin.Spans[0].Process = new("p1")
				r.Marks = append(r.Marks, twin)
			}, "2 of 3 tests*The worst test would have taken about 1.5 s, not 5.0 s",
		},
		"a skipped test": {
			func(r *report.Report) {
				r.Marks = append(r.Marks, report.Mark{Kind: report.TestMark, Spans: []report.Span{{Outcome: new("skipped")}}})
			}, "1 of 2 tests that ran waited*",
		},
		"steps": {
			func(r *report.Report) { r.Marks[0].Kind, r.Marks[1].Kind = report.StepMark, report.StepMark },
			"1 of 2 steps*The step would have taken about 1.5 s, not 5.0 s",
		},
		"a starved try of a test that is not": {
			func(r *report.Report) { r.Marks[0].Spans[0].Timing = reporttest.Timing(630, 900, 700, report.Starved) },
			"2 of 2 tests waited for a CPU: *The worst test would have taken about 1.5 s, not 5.0 s. " +
				"1 failed a try while starved, for that or another reason",
		},
		"a kernel that keeps no waits": {
			func(r *report.Report) {
				*r = *reporttest.Grown()
				r.CPU.Unknown = "the kernel keeps none"
			}, "the wait for a CPU is unknown: the kernel keeps none",
		},
	} {
		r := reporttest.Starved()
		test.edit(r)
		got := Shortage(r)
		start, end, hasGap := strings.Cut(test.want, "*")
		if !strings.HasPrefix(got, start) || !strings.HasSuffix(got, end) || !hasGap && got != start {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestAFailureThatWasStarvedComesFirst(t *testing.T) {
	try := func(outcome string, took, lost report.Millis, pace report.Pace) report.Span {
		return report.Span{Outcome: &outcome, Duration: &took, Timing: reporttest.Timing(1, lost, lost, pace)}
	}
	test := func(name string, tries ...report.Span) report.Mark {
		return report.Mark{Name: name, Kind: report.TestMark, Spans: tries, Retries: new(len(tries) - 1)}
	}
	passed := try(report.TestPassed, 10, 0, report.Busy)
	failed := try(report.TestFailed, 200, 0, report.Waiting)
	starved := try(report.TestFailed, 900, 600, report.Starved)
	r := reporttest.Starved()
	r.Marks = []report.Mark{
		test("broken", failed), test("fine", passed), test("flaky", failed, passed), test("slow", starved, failed),
		test("unlucky", starved, failed, passed), test("off", try(report.TestSkipped, 0, 0, report.Waiting)),
	}
	d := New(r, 5)
	for want, section := range map[string]Section{
		"900 ms starved slow (waited 600 ms for a CPU, retried once); 200 ms waiting broken ()": d.Failed,
		"900 ms starved unlucky (waited 600 ms for a CPU, passed on try 3); " +
			"200 ms waiting flaky (passed on try 2)": d.Retried,
	} {
		var got []string
		for _, e := range section.Entries {
			got = append(got, fmt.Sprintf("%s %s %s (%s)", e.Time, e.Pace, e.What, e.Detail))
		}
		if strings.Join(got, "; ") != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	if got := d.Tally.String(); got != "2 failed, 2 passed on a retry, 1 passed, 1 skipped" {
		t.Errorf("the tally is %q", got)
	}
}

func TestFilesLeadIfNoTestIsSlow(t *testing.T) {
	r := reporttest.Starved()
	r.Marks[1].Kind = report.LoadMark
	for _, want := range []string{"logs in", "pays by card"} {
		if got := New(r, 5).Slowest; got.Entries[0].What != want {
			t.Errorf("want first %q, got %+v", want, got)
		}
		r.Marks[0].Duration = new(report.Millis(20))
	}
}

func TestLoadingThatDwarfsTheTestsIsShown(t *testing.T) {
	r := reporttest.Starved()
	load := report.Mark{Name: "a.js (loading)", Kind: report.LoadMark, Duration: new(report.Millis(33_000))}
	load.Timing = reporttest.Timing(7000, 26_000, 26_000, report.Starved)
	r.Marks = append(r.Marks, load)
	got := Shortage(r)
	if !strings.HasPrefix(got, "1 of 2 tests waited for a CPU, as did the loading of 1 file: ") ||
		!strings.HasSuffix(got, "The loading would have taken about 7.0 s, not 33.0 s") {
		t.Errorf("got %q", got)
	}
	if got := New(r, 5).Slowest; got.Total != 3 || got.Entries[0].What != load.Name {
		t.Errorf("the slowest are %+v", got)
	}
}

func TestAFailureIsNotClearedIfItLostALargeShare(t *testing.T) {
	for _, test := range []struct {
		outcome    string
		took, lost report.Millis
		want       report.Pace
	}{
		{report.TestFailed, 48, 33, report.Starved}, {report.TestFailed, 48, 6, report.Busy},
		{report.TestFailed, 2, 1, ""}, {report.TestPassed, 48, 33, report.Busy},
	} {
		timing := reporttest.Timing(1, test.lost, test.lost, report.Busy)
		got := TryPace(report.Span{Outcome: &test.outcome, Duration: &test.took, Timing: timing})
		if (got == nil) != (test.want == "") || got != nil && *got != test.want {
			t.Errorf("%+v: got %v", test, got)
		}
	}
}

func TestGoHasPackagesAndSubtests(t *testing.T) {
	r := reporttest.Starved()
	for i := range r.Processes {
		r.Processes[i].Executable = "/tmp/a.test"
	}
	if got := New(r, 5).Tally.Noun.Many; got != "packages" {
		t.Errorf("whole binaries are called %s", got)
	}
	if got, want := r.Index().InMark(r.Marks[0].Name), `, in package "`+r.Marks[0].Name+`"`; got != want {
		t.Errorf("a death or a leak is placed with %q, want %q", got, want)
	}
	r.Marks[0].Name, r.Marks[1].Name = "a/b > TestSub", "a/b > TestSub/bad"
	r.Marks[0].Spans[1].Outcome, r.Marks[1].Spans[0].Outcome = new(report.TestFailed), new(report.TestFailed)
	if d := New(r, 5); d.Tally.Noun.Many != "tests" || d.Failed.Total != 1 || d.Failed.Entries[0].What != r.Marks[1].Name {
		t.Errorf("got %+v and %+v", d.Tally, d.Failed)
	}
}
