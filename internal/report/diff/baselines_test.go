package diff

import (
	"strings"
	"testing"

	"github.com/brood/brood/internal/report"
)

// cutShort returns reports with a peak of 10 MiB whose jobs did not run to their end, by the words for that.
func cutShort() map[string]*report.Report {
	edited := func(edit func(*report.Job)) *report.Report {
		r := exact(10)
		edit(&r.Job)
		return r
	}
	stopped := func(cause report.StopCause) *report.Report {
		return edited(func(j *report.Job) { j.Stopped = &report.Stopped{Cause: cause, Signal: new(2)} })
	}
	killed := edited(func(j *report.Job) { j.Status = new(137) })
	killed.Processes[0].Exit = &report.Exit{Signal: new(9)}
	return map[string]*report.Report{
		"was stopped by --stop-at": stopped(report.StoppedByMemory),
		"was stopped by --timeout": stopped(report.StoppedByTimeout),
		"was stopped by SIGINT":    stopped(report.StoppedBySignal),
		"was ended by SIGKILL":     killed,
		"is still open":            edited(func(j *report.Job) { j.Open = true }),
	}
}

func TestAJobThatWasCutShortProvesNoGrowth(t *testing.T) {
	for words, after := range cutShort() {
		if gate := wantMemoryVerdict(t, "10%", report.Unproven, exact(200), after); !strings.Contains(gate.Message, words) {
			t.Errorf("no %q in %q", words, gate.Message)
		}
		wantMemoryVerdict(t, "10%", report.Failed, exact(5), after)
	}
}

func TestOnlyAFinishedJobIsABaseline(t *testing.T) {
	olds := cutShort()
	olds["failed with status 1"] = exact(10)
	olds["failed with status 1"].Job.Status = new(1)
	for words, old := range olds {
		wantMemoryVerdict(t, "10%", report.Passed, exact(200), old, old, exact(210))
		d := Compare(exact(200), old, exact(210))
		if want := "old report 2 is left out, as its job " + words; d.Baselines != 1 || d.Warnings[0] != want {
			t.Errorf("%d baselines, and the warnings %q; want %q", d.Baselines, d.Warnings, want)
		}

		wantMemoryVerdict(t, "10%", excused, old, exact(210))
		d = judgeMarkGrowth(t, "20%", old, exact(210))
		if d.Gates[0].FailsBuild || d.Warnings[1] != noBaseline || len(d.Tables(5)) > 0 {
			t.Errorf("without a baseline: %+v, %q", d.Gates, d.Warnings)
		}
		if failed, _ := d.Judge(Limits{RequireComplete: true}); !failed {
			t.Error("--require-complete passes without a baseline")
		}
	}
}
