package agent_test

import (
	"strings"
	"syscall"
	"testing"

	"github.com/brood/brood/internal/testkit"
)

func (h *host) wantStallWarning(flags ...string) {
	h.t.Helper()
	const script = "brood mark publishes; flock -o registry.busy flock registry.busy true"
	job := h.newRun(alice, append(flags, "--warn-stall=1s", "--kill-leaks", "--grace=0"), "sh", "-c", script).Start()
	testkit.Eventually(h.t, "the warning", func() bool { return strings.Contains(job.Stderr(), "registry.busy") })
	must(h.t, job.Cmd.Process.Signal(syscall.SIGTERM))
	result := job.Wait()
	resultOf(h.t, result).want(143, "no process or test has begun or ended", `in "publishes"`)
	if len(result.Stuck) != 1 || !result.Stuck[0].Deadlock {
		h.t.Errorf("the chains are %+v\n%s", result.Stuck, result.Stderr)
	}
}

func TestAStallIsExplainedThroughTheAgent(t *testing.T) {
	withAgent(t, func(h *host) { h.wantStallWarning() })
}

func TestAStallIsExplainedThroughSudo(t *testing.T) {
	isolate(t, func(h *host) {
		h.allowCollector()
		h.wantStallWarning("--sudo")
	})
}
