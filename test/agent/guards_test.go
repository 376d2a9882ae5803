package agent_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/testkit"
)

// A script suspends brood while it sets up, so that a short --timeout cannot end it early.
const (
	suspendBrood = "kill -STOP $PPID; "
	resumeBrood  = "kill -CONT $PPID; "
)

func (h *host) wantGuardsToWork(flags ...string) {
	h.t.Helper()
	// The sleep is longer than the agent's timeout for reading a request, which must not end the wait for a level.
	const grow = `brood mark checkout; trap '' TERM; sleep 6; "$0" grow 400 10; :`
	const hang = suspendBrood + "brood mark checkout; sleep 600 & " + resumeBrood + "wait"
	for _, c := range []struct {
		flag, script, line string
		status             int
		cause              report.StopCause
	}{
		{"--stop-at=64M", grow, "warning: the job holds", 123, report.StoppedByMemory},
		{"--timeout=1s", hang, `in step "checkout"`, 124, report.StoppedByTimeout},
	} {
		all := append([]string{c.flag, "--warn-at=32M", "--checkpoint=1s"}, flags...)
		result := h.newRun(alice, all, "sh", "-c", c.script, testkit.Scenario(h.t)).Start().Wait()
		resultOf(h.t, result).want(c.status, c.line)
		stopped := result.Job.Stopped
		if stopped.Cause != c.cause || len(stopped.Running) != 2 || result.Totals.Leaked > 0 ||
			!result.Evidence.Complete || *result.Totals.PeakMemoryBytes > 300<<20 {
			h.t.Errorf("%s: stopped is %+v\n%s", c.flag, stopped, result.Stderr)
		}
	}
}

func TestGuardsWorkThroughTheAgent(t *testing.T) {
	withAgent(t, func(h *host) { h.wantGuardsToWork() })
}

func TestGuardsWorkThroughSudo(t *testing.T) {
	isolate(t, func(h *host) {
		h.allowCollector()
		h.wantGuardsToWork("--sudo")
	})
}

func TestATimeoutEndsNestedJobs(t *testing.T) {
	withAgent(t, func(h *host) {
		// The inner job's command resumes the outer brood.
		const script = suspendBrood + `setsid brood run -- setsid sh -c 'kill -CONT $0; exec sleep 600' $PPID & wait`
		result := h.newRun(alice, []string{"--timeout=1s"}, "sh", "-c", script).Start().Wait()
		if result.Status != 124 || len(result.Job.Stopped.Running) != 3 || result.Totals.Leaked > 0 {
			t.Errorf("status %d\n%s", result.Status, result.Stderr)
		}
	})
}

func TestWithoutTheAgentATimeoutEndsOnlyTheCommand(t *testing.T) {
	withAgent(t, func(h *host) {
		job := h.newRun(alice, []string{"--timeout=1s"}, "sh", "-c", suspendBrood+"sleep 600 & echo $!; wait").Start()
		testkit.Eventually(t, "the command", func() bool { return job.Stdout() != "" })
		_ = h.stopAgent(syscall.SIGKILL)
		must(t, job.Cmd.Process.Signal(syscall.SIGCONT))
		result := job.Wait()
		resultOf(t, result).want(124, "only a part of the job")
		var child int
		must(t, json.Unmarshal([]byte(result.Stdout), &child))
		if *result.Job.Status != 143 || !isRunning(child) {
			t.Errorf("the command's status is %d, and its child runs: %t", *result.Job.Status, isRunning(child))
		}
	})
}

func TestRunKeepsItsLastCheckpointIfTheAgentIsLost(t *testing.T) {
	withAgent(t, func(h *host) {
		const script = "brood mark checkout; until [ -e done ]; do sleep 0.1; done"
		job := h.newRun(alice, []string{"--checkpoint=50ms"}, "sh", "-c", script).Start()
		testkit.Eventually(t, "a checkpoint with the mark", func() bool {
			r, err := report.Load(job.ReportPath())
			return err == nil && len(r.Marks) == 1
		})
		_ = h.stopAgent(syscall.SIGKILL)
		must(t, os.WriteFile(filepath.Join(job.Cmd.Dir, "done"), nil, 0o644))
		result := job.Wait()
		wantIncomplete(t, result.Report, "the agent was lost")
		_, err := report.Load(job.ReportPath())
		if err != nil || len(result.Marks) != 1 || result.Totals.PeakMemoryBytes == nil || result.Job.Open {
			t.Errorf("%v\n%s", err, result.Stderr)
		}
	})
}
