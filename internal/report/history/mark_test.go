package history_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/history"
	"github.com/brood/brood/internal/report/reporttest"
)

const (
	passed = report.TestPassed
	failed = report.TestFailed
)

func TestATestAnswersOnlyForItsOwnRise(t *testing.T) {
	t.Parallel()
	job := onlyJob(t, runs(20, func(i int, r *report.Report) {
		add := func(name string, grew float64, outcomes ...string) *report.Mark {
			return reporttest.AddTest(r, name, grew, 1000, outcomes...)
		}
		add("heavier", from(10, i, 50, 90))
		*add("follows a leak", 50).PeakMemoryBytes += uint64(from(10, i, 0, 300) * mib)
		*add("now loads the module", from(10, i, 5, 60)).PeakMemoryBytes = 160 * mib
		add("tiny", from(10, i, 1, 3))
		add("a file", from(10, i, 50, 90)).Kind = report.LoadMark
		add("was skipped", from(10, i, 0, 90), []string{report.TestSkipped, passed}[i/10])
		add("failed early", from(10, i, 10, 90), []string{failed, passed}[i/10])
		if i >= 10 {
			add("new", 500)
			// That leaves the totals out, but not the tests that passed.
			r.Job.Status = new(1)
		}
	}))
	expectFindings(t, job, "heavier grew_bytes c10")
}

func TestWhatAllTestsShareIsTheJobs(t *testing.T) {
	t.Parallel()
	job := onlyJob(t, runs(20, func(i int, r *report.Report) {
		slower := report.Millis(from(10, i, 1, 1.5))
		*r.Totals.CPU *= slower
		for test := range 30 {
			reporttest.AddTest(r, fmt.Sprint(test), 10, 1000*slower)
		}
		reporttest.AddTest(r, "cart", 10, 1000*slower*slower)
	}))
	expectFindings(t, job, "cart cpu_ms c10", "cart duration_ms c10", "cpu_ms c10")
}

func TestLevelsOfATestAreExactToThreeDigits(t *testing.T) {
	t.Parallel()
	for _, before := range []float64{0, 0.37, 123.456, 7e6} {
		after := 2*before + 77.7
		job := onlyJob(t, runs(8, func(i int, r *report.Report) {
			reporttest.AddTest(r, "cart", from(4, i, before, after), 1)
		}))
		expectFindings(t, job, "cart grew_bytes c4")
		c := job.Changes[0]
		if math.Abs(c.Before/mib-before) > before/2000 || math.Abs(c.After/mib-after) > after/2000 {
			t.Errorf("a step from %v to %v MiB is %+v", before, after, c)
		}
	}
}

func TestFlaky(t *testing.T) {
	t.Parallel()
	// Runs 2 and 3 are of one commit, and so are runs 4 and 5 on another branch. Runs 6 and 7 have no commit.
	job := onlyJob(t, runs(8, func(i int, r *report.Report) {
		r.Job.CI.Commit = []string{"a", "b", "c", "c", "d", "d", "", ""}[i]
		if i/2 == 2 {
			r.Job.CI.Branch = "feature"
		}
		add := func(name string, outcomes map[int][]string) *report.Mark {
			return reporttest.AddTest(r, name, 1, 1, outcomes[i]...)
		}
		retried := add("retried", map[int][]string{0: {failed, failed, passed}, 6: {failed, passed}})
		retried.Spans[0].Pace = map[int]*report.Pace{0: new(report.Starved)}[i]
		add("run again", map[int][]string{2: {failed}, 5: {failed}})
		add("broken, then fixed", map[int][]string{0: {failed, failed}, 2: {failed}, 3: {failed}})
		add("edited locally", map[int][]string{6: {failed}})
		if cutOff := add("cut off", map[int][]string{2: {failed}}); i == 3 {
			cutOff.Spans[0].Outcome = nil
		}
		r.Job.Status = new(1)
	}))
	want := []history.Flaky{
		{Mark: "retried", Runs: 8, FlakyRuns: 2, Failures: 3, Starved: 1, NotStarved: 1, LastFile: "6.json"},
		{Mark: "run again", Runs: 8, FlakyRuns: 2, Failures: 2, NotStarved: 2, LastCommit: new("d"), LastFile: "5.json"},
	}
	if diff := cmp.Diff(want, job.Flaky); diff != "" {
		t.Error(diff)
	}
}

func TestATestShowsTheStepOfANoisyJob(t *testing.T) {
	t.Parallel()
	// In the second case the work has only moved into the test from elsewhere in the job.
	for added, want := range map[float64][]string{
		10_000: {"cart cpu_ms c14", "cpu_ms c14"},
		0:      {"cart cpu_ms c14"},
	} {
		job := onlyJob(t, runs(30, func(i int, r *report.Report) {
			speed := []float64{0.85, 1, 1.2, 1.15, 0.8}[i%5]
			*r.Totals.CPU = report.Millis(speed * from(14, i, 40_000, 40_000+added))
			reporttest.AddTest(r, "cart", 10, report.Millis(speed*from(14, i, 2000, 12_000))).Duration = nil
		}))
		expectFindings(t, job, want...)
	}
}

func TestTheRunnersSpeedHidesNoStepOfATest(t *testing.T) {
	t.Parallel()
	// In the second case the test's share rises too, but only because the rest of the job shrinks.
	for _, c := range []struct {
		test, rest float64
		want       []string
	}{{2600, 40_000, []string{"cart cpu_ms c14"}}, {2000, 30_000, nil}} {
		job := onlyJob(t, runs(30, func(i int, r *report.Report) {
			speed := []float64{0.75, 1, 1.3, 1.2, 0.8}[i%5]
			took := report.Millis(speed * from(14, i, 2000, c.test))
			*r.Totals.CPU = took + report.Millis(speed*from(14, i, 40_000, c.rest))
			reporttest.AddTest(r, "cart", 10, took).Duration = nil
		}))
		expectFindings(t, job, c.want...)
	}
}

func TestDoubtfulMarksAreLeftOut(t *testing.T) {
	t.Parallel()
	job := onlyJob(t, runs(20, func(i int, r *report.Report) {
		reporttest.AddTest(r, "cart", from(10, i, 50, 90), 1000)
		if i >= 10 {
			r.Evidence.MarkDoubts = []string{"a mark was lost"}
		}
	}))
	expectFindings(t, job)
	expectWarning(t, job, "in 10 runs; in the latest, a mark was lost")
}
