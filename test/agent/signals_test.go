package agent_test

import (
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/testkit"
)

func TestSignalsThroughAnAgent(t *testing.T) {
	isolate(t, func(h *host) {
		h.allowCollector()
		h.wantSignalsToWork("--sudo")
		h.start()
		h.wantSignalsToWork()
	})
}

func (h *host) wantSignalsToWork(flags ...string) {
	t := h.t
	const script = `trap 'echo TERM' TERM; trap 'echo PWR' PWR; brood mark checkout; echo $$; while :; do sleep 0.05; done`
	job := h.newRun(alice, flags, "bash", "-c", script)
	job.Cmd.SysProcAttr.Setsid = true
	await := func(words string) {
		testkit.Eventually(t, "the command to print "+words, func() bool { return strings.Contains(job.Stdout(), words) })
	}
	job.Start()
	await("\n")
	command, err := strconv.Atoi(strings.TrimSpace(job.Stdout()))
	must(t, err)
	must(t, syscall.Kill(-job.Cmd.Process.Pid, syscall.SIGTERM))
	await("TERM")
	must(t, job.Cmd.Process.Signal(syscall.SIGPWR)) // It passes through brood behind any second TERM.
	await("PWR")
	must(t, syscall.Kill(command, syscall.SIGKILL))
	if result := job.Wait(); strings.Count(result.Stdout, "TERM") != 1 {
		t.Errorf("%v: the command printed %q", flags, result.Stdout)
	}

	job = h.newRun(alice, flags, "sh", "-c", "brood mark checkout; echo $$; exec sleep 600").Start()
	await("\n")
	h.shell(alice, "kill "+job.Stdout()).want(0)
	stopped := job.Wait().Job.Stopped
	if stopped == nil || stopped.To != report.ToCommand || stopped.Sender == nil || len(stopped.Marks) != 1 {
		t.Errorf("%v: stopped is %+v", flags, stopped)
	}
}
