package history_test

import (
	"testing"

	"github.com/brood/brood/internal/report"
)

func TestTheLatestRunsAreNotPassedOver(t *testing.T) {
	t.Parallel()
	for want, edit := range map[string]func(int, *report.Report){
		"the last 2 runs are higher in peak memory, at 121 MiB": func(i int, r *report.Report) {
			setMemory(r, from(10, i, 21, 121))
		},
		"4 runs are not compared: the latest failed with status 1, at a peak of 200": func(i int, r *report.Report) {
			setMemory(r, from(8, i, 21, 200))
			r.Job.Status = new(int(from(8, i, 0, 1)))
		},
	} {
		job := onlyJob(t, runs(12, edit))
		expectFindings(t, job)
		expectWarning(t, job, want)
	}
	if job := onlyJob(t, runs(12, func(i int, r *report.Report) { setMemory(r, 100+float64(i%3)) })); job.Doubt != nil {
		t.Errorf("steady runs gave %q", *job.Doubt)
	}
}

func TestOtherCodeMakesNoStepOnTheMainBranch(t *testing.T) {
	t.Parallel()
	for _, change := range []func(*report.CI){
		func(ci *report.CI) { ci.PullRequest = true },
		func(ci *report.CI) { ci.Branch, ci.Tag = "", "v1" },
		func(ci *report.CI) { ci.Pipeline = "nightly" },
	} {
		expectFindings(t, onlyJob(t, runs(16, func(i int, r *report.Report) {
			setMemory(r, from(9, i, 100, 200))
			r.Job.CI.Branch = "main"
			if i >= 9 {
				change(r.Job.CI)
			}
		})))
	}
}
