package job

import (
	"context"
	"errors"
	"os/exec"
	"strings"
	"testing"

	"github.com/rs/zerolog"

	"github.com/brood/brood/internal/agentapi"
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/testkit"
	"github.com/brood/brood/procfs"
)

// leakSleepers makes a report in which each name is a sleeping child of ours,
// and a leak of its own.
func leakSleepers(t *testing.T, names ...string) (*report.Report, []Survivor) {
	r := new(report.Report)
	var survivors []Survivor
	for _, name := range names {
		cmd := exec.CommandContext(t.Context(), "sleep", "600")
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = cmd.Wait() })
		stat, err := procfs.Default().Stat(cmd.Process.Pid)
		if err != nil {
			t.Fatal(err)
		}
		r.Processes = append(r.Processes, report.Process{ID: name, PID: stat.PID, StartTicks: stat.StartTicks, Leaked: true, Program: new(report.Program)})
		r.Leaks = append(r.Leaks, report.Leak{Root: name, Members: []string{name}, Outcome: report.Left})
		survivors = append(survivors, Survivor{ID: name, PID: stat.PID, StartTicks: stat.StartTicks, LeakRoot: name})
	}
	return r, survivors
}

func expectLeak(t *testing.T, r *report.Report, i int, outcome report.Outcome, reason string) {
	t.Helper()
	l, runs := r.Leaks[i], idOf(&r.Processes[i]).Runs()
	if l.Outcome != outcome || !strings.Contains(l.Reason, reason) || runs == (outcome == report.Ended) || !r.Processes[i].Leaked {
		t.Errorf("got %+v, running: %v; want %s, %q", l, runs, outcome, reason)
	}
}

func TestCleanupSparesWhatIsNotTheJobs(t *testing.T) {
	if !testkit.InPIDNamespace(t) {
		return
	}
	r, survivors := leakSleepers(t, "adopted", "its child", "other job's", "latecomer")
	r.Processes[0].Adopted, survivors[1].Parent, survivors[2].InOtherJob = true, "adopted", true
	latecomer := r.Processes[3]
	r.Processes, r.Leaks = r.Processes[:3], r.Leaks[:3]

	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	Cleanup{KillLeaks: true}.Apply(cancelled, r, func(ctx context.Context) ([]Survivor, error) { return survivors, ctx.Err() }, zerolog.Nop())
	expectLeak(t, r, 0, report.Spared, ranBefore)
	expectLeak(t, r, 1, report.Ended, "")
	expectLeak(t, r, 2, report.Spared, inOtherJob)
	if idOf(&latecomer).Runs() {
		t.Error("a survivor that the report lacks still runs")
	}
}

func TestCleanupWithoutLineage(t *testing.T) {
	if !testkit.InPIDNamespace(t) {
		return
	}
	r, _ := leakSleepers(t, "leak")
	broken := func(context.Context) ([]Survivor, error) { return nil, errors.New("the agent is gone") }
	Cleanup{RemoveProfiles: true}.Apply(t.Context(), r, broken, zerolog.Nop())
	expectLeak(t, r, 0, report.Left, "")
	Cleanup{KillLeaks: true}.Apply(t.Context(), r, broken, zerolog.Nop())
	expectLeak(t, r, 0, report.Ended, "")
}

func TestCleanupWithASlowAgent(t *testing.T) {
	if !testkit.InPIDNamespace(t) {
		return
	}
	r, survivors := leakSleepers(t, "leak", "other job's")
	survivors[1].InOtherJob = true
	answers := 0
	slow := func(context.Context) ([]Survivor, error) {
		if answers--; answers < 0 {
			return nil, agentapi.ErrSilent
		}
		return survivors, nil
	}
	Cleanup{KillLeaks: true}.Apply(t.Context(), r, slow, zerolog.Nop())
	expectLeak(t, r, 0, report.Spared, "does not answer")
	expectLeak(t, r, 1, report.Spared, "does not answer")

	answers = 1
	Cleanup{KillLeaks: true}.Apply(t.Context(), r, slow, zerolog.Nop())
	expectLeak(t, r, 0, report.Ended, "")
	expectLeak(t, r, 1, report.Spared, inOtherJob)
}
