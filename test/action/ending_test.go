package action_test

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/testkit"
	"github.com/brood/brood/internal/testkit/broodtest"
	"github.com/brood/brood/procfs"
)

// startWaiting starts a step whose command then waits until the test ends. It also returns brood's PID.
func startWaiting(t *testing.T, with inputs) (s *step, brood int) {
	t.Helper()
	with["run"] += "\necho $PPID >pid; echo ready; read -r"
	s = rootStep(t, with)
	stdin, hold, err := os.Pipe()
	must(t, err)
	t.Cleanup(func() { _, _ = stdin.Close(), hold.Close() })
	s.Stdin = stdin
	must(t, s.Start())
	testkit.Eventually(t, "the command", func() bool { return strings.Contains(s.log(), "ready") })
	brood, err = strconv.Atoi(strings.TrimSpace(read(t, filepath.Join(s.workspace, "pid"))))
	must(t, err)
	return s, brood
}

func (s *step) wantOneReport(phrases ...string) {
	s.t.Helper()
	summary := s.summary()
	for _, phrase := range phrases {
		if s.reports() != 1 || !strings.Contains(summary, phrase) {
			s.t.Fatalf("want one report with %q:\n%s\n%s", phrase, summary, s.log())
		}
	}
	if !strings.Contains(read(s.t, s.output("html")), "<html") {
		s.t.Error("the output html is no page")
	}
}

// hasCheckpoint checks for both files, because brood writes one after the other.
func (s *step) hasCheckpoint() bool {
	return syscall.Access(s.output("json"), 0) == nil && syscall.Access(s.output("html"), 0) == nil
}

func TestAKilledBroodsCheckpointIsPublished(t *testing.T) {
	t.Parallel()
	const script = `brood mark 'a test'; echo own words >>"$GITHUB_STEP_SUMMARY"`
	s, brood := startWaiting(t, inputs{"run": script, "checkpoint": "200ms"})
	testkit.Eventually(t, "a checkpoint with the mark", func() bool {
		r, err := report.Load(s.output("json"))
		return err == nil && len(r.OpenMarks()) == 1 && s.hasCheckpoint()
	})
	must(t, syscall.Kill(brood, syscall.SIGKILL))
	s.finish(137)
	s.wantOneReport("own words", "had not ended", "Open steps", "a test")
}

func TestCheckpointsAreOnByDefault(t *testing.T) {
	t.Parallel()
	s, brood := startWaiting(t, inputs{})
	testkit.Eventually(t, "a checkpoint", s.hasCheckpoint)
	must(t, syscall.Kill(brood, syscall.SIGKILL))
	s.finish(137)
	s.wantOneReport("had not ended")
}

// GitHub's runner cancels a step with SIGINT, sends SIGTERM after 7.5 s, and SIGKILL after 10 s. brood writes the
// job summary shortly before that. This test waits for the summary, so that a slow machine does not fail it.
func TestAStepThatIgnoresItsCancellationHasOneReport(t *testing.T) {
	t.Parallel()
	s, brood := startWaiting(t, inputs{"run": "trap '' INT TERM"})
	stat, err := procfs.Default().Stat(brood)
	must(t, err)
	must(t, s.Process.Signal(syscall.SIGINT))
	time.Sleep(7500 * time.Millisecond)
	must(t, s.Process.Signal(syscall.SIGTERM))
	terminated := time.Now()
	testkit.Eventually(t, "the summary", func() bool { return s.reports() > 0 && s.hasCheckpoint() })
	// It is due within 2.5 s. A brood that counted from the second signal would take 9 s.
	if waited := time.Since(terminated); waited > 8*time.Second {
		t.Errorf("the summary came %v after SIGTERM", waited)
	}
	must(t, s.Process.Kill())
	s.finish(-1)
	// The runner then kills what the step has left running. brood would otherwise keep writing files.
	must(t, syscall.Kill(brood, syscall.SIGKILL))
	testkit.Eventually(t, "the end of brood", func() bool { return !process.IDFromStat(stat).MayBeAlive() })
	s.wantOneReport("interrupted by SIGINT")
}

func TestInputsThatEndTheJob(t *testing.T) {
	t.Parallel()
	const hold = "printf -v held %50000000s; sleep 600"
	for _, c := range []struct {
		with   inputs
		status int
		cause  report.StopCause
	}{
		{
			inputs{"run": "sleep 600", "timeout": "500ms", "warn-at": "off", "warn-stall": "off", "checkpoint": "off"},
			124, report.StoppedByTimeout,
		},
		{inputs{"run": hold, "stop-at": "30 MiB", "warn-at": "80%"}, 123, report.StoppedByMemory},
	} {
		s := rootStep(t, c.with)
		s.finish(c.status)
		s.wantOneReport("Stopped at")
		if stopped := broodtest.ReadReport(t, s.output("json")).Job.Stopped; stopped == nil || stopped.Cause != c.cause {
			t.Errorf("%v: stopped is %+v", c.with, stopped)
		}
	}
}
