package reap

import (
	"context"
	"errors"
	"os/exec"
	"slices"
	"testing"

	"github.com/brood/brood/internal/agentapi"
	"github.com/brood/brood/internal/leak"
	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/testkit"
	"github.com/brood/brood/internal/track/event"
	"github.com/brood/brood/internal/track/model"
	"github.com/brood/brood/procfs"
)

// leakSleepers makes a job that has left n sleeping children of ours, each a leak of its own.
func leakSleepers(t *testing.T, n int) leak.Job {
	job := leak.Job{Complete: true}
	for range n {
		cmd := exec.CommandContext(t.Context(), "sleep", "600")
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = cmd.Wait() })
		stat, err := procfs.Default().Stat(cmd.Process.Pid)
		if err != nil {
			t.Fatal(err)
		}
		id := process.IDIn(stat).Event()
		job.Running = append(job.Running, model.Process{ID: id})
		job.Survivors = append(job.Survivors, model.Survivor{ID: id, LeakRoot: id})
	}
	return job
}

// expectLeak takes no reason for a leak that must have been ended.
func expectLeak(t *testing.T, result JobResult, s model.Survivor, spared ...leak.Reason) {
	t.Helper()
	got, listed := result.Leaks[s.ID]
	runs := process.IDOf(s.ID).MayRun()
	if !listed || !slices.Equal(got.Spared, spared) || len(got.Survivors) > 0 || runs != (len(spared) > 0) || !runs && got.Exited == 0 {
		t.Errorf("got %+v, running: %v; want it spared for %v", got, runs, spared)
	}
}

func answer(survivors []model.Survivor) SurvivorsFunc {
	return func(ctx context.Context) ([]model.Survivor, error) { return survivors, ctx.Err() }
}

func TestCleanupSparesWhatIsNotTheJobs(t *testing.T) {
	t.Parallel()
	if !testkit.InPIDNamespace(t) {
		return
	}
	job := leakSleepers(t, 5)
	now := slices.Clone(job.Survivors)
	adopted, itsChild, otherJobs, keptSince, latecomer := now[0], now[1], now[2], now[3], now[4]
	job.Running[0].Adopted, job.Survivors[1].Parent, now[2].InOtherJob, now[3].Kept = true, adopted.ID, true, true
	job.Running, job.Survivors = job.Running[:4], job.Survivors[:4]

	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	result := Cleanup{KillLeaks: true}.Run(cancelled, job, answer(now))
	expectLeak(t, result, adopted, leak.RanBefore)
	expectLeak(t, result, itsChild)
	expectLeak(t, result, otherJobs, leak.InOtherJob)
	expectLeak(t, result, keptSince, leak.Kept)
	if process.IDOf(latecomer.ID).MayRun() || result.LineageErr != nil {
		t.Errorf("a survivor that was born after the job still runs, or lineage failed: %v", result.LineageErr)
	}
}

// A second stop without --keep learns only from the stored report who was kept.
func TestCleanupSparesWhatAKeptDaemonHasDetachedSince(t *testing.T) {
	t.Parallel()
	if !testkit.InPIDNamespace(t) {
		return
	}
	job := leakSleepers(t, 3)
	now := slices.Clone(job.Survivors)
	now[2].Parent, now[2].LeakRoot = event.ID{PID: 99999, Start: 1}, now[1].ID
	job.Running[1].Kept, job.Survivors = true, job.Survivors[:1]

	expectLeak(t, Cleanup{KillLeaks: true}.Run(t.Context(), job, answer(now)), now[0])
	if !process.IDOf(now[1].ID).MayRun() || !process.IDOf(now[2].ID).MayRun() {
		t.Error("the kept daemon or its grandchild was ended")
	}
}

func TestCleanupWithoutLineage(t *testing.T) {
	t.Parallel()
	if !testkit.InPIDNamespace(t) {
		return
	}
	job, gone := leakSleepers(t, 1), errors.New("the agent is gone")
	broken := func(context.Context) ([]model.Survivor, error) { return nil, gone }
	if result := (Cleanup{RemoveProfiles: true}).Run(t.Context(), job, broken); len(result.Leaks) > 0 || !process.IDOf(job.Survivors[0].ID).MayRun() {
		t.Errorf("a leak was touched without KillLeaks: %+v", result)
	}
	result := Cleanup{KillLeaks: true}.Run(t.Context(), job, broken)
	expectLeak(t, result, job.Survivors[0])
	if !errors.Is(result.LineageErr, gone) {
		t.Errorf("the loss of lineage is told as %v", result.LineageErr)
	}
	for complete, want := range map[bool]error{true: nil, false: gone} {
		if result := (Cleanup{KillLeaks: true}).Run(t.Context(), leak.Job{Complete: complete}, broken); !errors.Is(result.LineageErr, want) {
			t.Errorf("with no leak known and complete %t, the loss is told as %v", complete, result.LineageErr)
		}
	}
}

func TestCleanupWithASlowAgent(t *testing.T) {
	t.Parallel()
	if !testkit.InPIDNamespace(t) {
		return
	}
	job := leakSleepers(t, 2)
	now, answers := slices.Clone(job.Survivors), 0
	now[1].InOtherJob = true
	slow := func(context.Context) ([]model.Survivor, error) {
		if answers--; answers < 0 {
			return nil, agentapi.ErrSilent
		}
		return now, nil
	}
	result := Cleanup{KillLeaks: true}.Run(t.Context(), job, slow)
	if !errors.Is(result.Blocked, agentapi.ErrSilent) || !process.IDOf(now[0].ID).MayRun() || !process.IDOf(now[1].ID).MayRun() {
		t.Errorf("want nothing touched, got %+v", result)
	}

	answers = 1
	result = Cleanup{KillLeaks: true}.Run(t.Context(), job, slow)
	expectLeak(t, result, now[0])
	expectLeak(t, result, now[1], leak.InOtherJob)
}
