package reap

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/brood/brood/internal/agentapi"
	"github.com/brood/brood/internal/leak"
	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/testkit"
	"github.com/brood/brood/procfs"
)

var errAgentGone = errors.New("the agent is gone")

// startSleepers starts n sleeping children of the test, each of which is a leak of its own.
func startSleepers(t *testing.T, n int) (sleepers []agentapi.Survivor) {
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
		id := process.IDFromStat(stat).Event().String()
		sleepers = append(sleepers, agentapi.Survivor{ID: id, PID: stat.PID, StartTicks: stat.StartTicks, LeakRoot: id})
	}
	return sleepers
}

// reportLeaking returns a complete report on a job that has leaked these processes.
func reportLeaking(leaked ...agentapi.Survivor) *report.Report {
	r := &report.Report{Evidence: report.Evidence{Complete: true}}
	for _, s := range leaked {
		p := report.Process{ID: s.ID, PID: s.PID, StartTicks: s.StartTicks, Program: new(report.Program)}
		r.Processes = append(r.Processes, p)
		r.Leaks = append(r.Leaks, report.Leak{Root: s.ID, Members: []string{s.ID}})
	}
	return r
}

func runs(s agentapi.Survivor) bool { return leak.SurvivorID(s).MayBeAlive() }

// expectLeak checks that a leak was spared for the given reasons or, without reasons, that it was terminated.
func expectLeak(t *testing.T, result JobResult, s agentapi.Survivor, spared ...leak.Reason) {
	t.Helper()
	got, listed := result.Leaks[s.ID]
	if !listed || !slices.Equal(got.Spared, spared) || len(got.Survivors) > 0 ||
		runs(s) != (len(spared) > 0) || !runs(s) && got.Exited == 0 {
		t.Errorf("got %+v, running: %v; want it spared for %v", got, runs(s), spared)
	}
}

func answer(survivors ...agentapi.Survivor) SurvivorsFunc {
	return func(ctx context.Context) ([]agentapi.Survivor, error) { return survivors, ctx.Err() }
}

func agentGone(context.Context) ([]agentapi.Survivor, error) { return nil, errAgentGone }

func TestCleanupSparesWhatIsNotTheJobs(t *testing.T) {
	t.Parallel()
	if !testkit.InPIDNamespace(t) {
		return
	}
	now := startSleepers(t, 5)
	adopted, itsChild, otherJobs, keptSince, bornSince := now[0], now[1], now[2], now[3], now[4]
	r := reportLeaking(adopted, itsChild, otherJobs, keptSince)
	r.Processes[0].Adopted = true
	r.Processes[1].Parent = &adopted.ID
	now[2].InOtherJob = true
	now[3].Kept = true

	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	result := Cleanup{KillLeaks: true}.Run(cancelled, r, answer(now...))
	expectLeak(t, result, adopted, leak.RanBefore)
	expectLeak(t, result, itsChild)
	expectLeak(t, result, otherJobs, leak.InOtherJob)
	expectLeak(t, result, keptSince, leak.Kept)
	if runs(bornSince) || result.LineageErr != nil {
		t.Errorf("a survivor that was born after the job still runs, or lineage failed: %v", result.LineageErr)
	}
}

// When a job is stopped a second time without --keep, only the stored report says which members were kept.
func TestCleanupSparesWhatAKeptDaemonHasStartedSince(t *testing.T) {
	t.Parallel()
	if !testkit.InPIDNamespace(t) {
		return
	}
	now := startSleepers(t, 4)
	leaked, daemon := now[0], now[1]
	exitedDaemon := agentapi.Survivor{ID: "99998-1", PID: 99998}
	r := reportLeaking(leaked, daemon, exitedDaemon)
	r.Leaks = r.Leaks[:1]
	r.Processes[1].Kept, r.Processes[2].Kept = true, true
	now[2].Parent, now[2].LeakRoot = "99999-1", daemon.ID
	now[3].Parent = exitedDaemon.ID

	expectLeak(t, Cleanup{KillLeaks: true}.Run(t.Context(), r, answer(now...)), leaked)
	for i, name := range []string{"the kept daemon", "its grandchild", "the child of a kept daemon that has exited"} {
		if !runs(now[i+1]) {
			t.Errorf("%s was terminated", name)
		}
	}
}

func TestCleanupWithoutLineage(t *testing.T) {
	t.Parallel()
	if !testkit.InPIDNamespace(t) {
		return
	}
	sleepers := startSleepers(t, 3)
	leaked, inContainer, monitor := sleepers[0], sleepers[1], sleepers[2]
	r := reportLeaking(sleepers...)
	r.Job.ContainerTracking = report.Followed
	r.Processes[1].Container = "c"
	r.Processes[2].Executable = "/usr/bin/conmon"

	result := Cleanup{RemoveProfiles: true}.Run(t.Context(), r, agentGone)
	if len(result.Leaks) > 0 || !runs(leaked) {
		t.Errorf("a leak was touched without KillLeaks: %+v", result)
	}
	result = Cleanup{KillLeaks: true}.Run(t.Context(), r, agentGone)
	expectLeak(t, result, leaked)
	expectLeak(t, result, inContainer, leak.InContainer)
	expectLeak(t, result, monitor, leak.InContainer)
	if !errors.Is(result.LineageErr, errAgentGone) {
		t.Errorf("the loss of lineage is reported as %v", result.LineageErr)
	}
	for complete, want := range map[bool]error{true: nil, false: errAgentGone} {
		r := &report.Report{Evidence: report.Evidence{Complete: complete}}
		if result := (Cleanup{KillLeaks: true}).Run(t.Context(), r, agentGone); !errors.Is(result.LineageErr, want) {
			t.Errorf("with no leak known and complete %t, the loss is reported as %v", complete, result.LineageErr)
		}
	}
}

func TestCleanupWithASlowAgent(t *testing.T) {
	t.Parallel()
	if !testkit.InPIDNamespace(t) {
		return
	}
	now := startSleepers(t, 2)
	now[1].InOtherJob = true
	r := reportLeaking(now...)
	answersLeft := 0
	slow := func(context.Context) ([]agentapi.Survivor, error) {
		if answersLeft == 0 {
			return nil, agentapi.ErrUnresponsive
		}
		answersLeft--
		return now, nil
	}
	result := Cleanup{KillLeaks: true}.Run(t.Context(), r, slow)
	if !errors.Is(result.Blocked, agentapi.ErrUnresponsive) || !runs(now[0]) || !runs(now[1]) {
		t.Errorf("want nothing touched, got %+v", result)
	}

	answersLeft = 1
	result = Cleanup{KillLeaks: true}.Run(t.Context(), r, slow)
	expectLeak(t, result, now[0])
	expectLeak(t, result, now[1], leak.InOtherJob)
}

func TestCleanupLeavesAProfileThatTheReportIsUnsureOf(t *testing.T) {
	t.Parallel()
	if !testkit.InPIDNamespace(t) {
		return
	}
	for _, c := range []struct {
		reason string
		change func(*report.Process)
	}{
		{"", func(*report.Process) {}},
		{"user is unknown", func(p *report.Process) { p.UID = nil }},
		{"cut short", func(p *report.Process) { p.ArgvTruncated = true }},
		{"in a container", func(p *report.Process) { p.Container = "c" }},
		{"in a container", func(p *report.Process) { p.NamespacePID = 7 }},
	} {
		root := report.Process{ID: "b", Program: &report.Program{UID: new(uint32(os.Getuid()))}, Exit: new(report.Exit)}
		c.change(&root)
		dir := testkit.TempDir(t)
		r := &report.Report{Processes: []report.Process{root}, Browsers: []report.Browser{{Root: "b", Profile: &dir}}}
		got := reportEntries(Cleanup{RemoveProfiles: true}.Run(t.Context(), r, answer()).Profiles)
		if len(got) != 1 || got[0].Removed != (c.reason == "") || !strings.Contains(got[0].Reason, c.reason) {
			t.Errorf("want the reason %q, got %+v", c.reason, got)
		}
	}
}
