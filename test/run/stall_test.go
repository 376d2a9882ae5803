package run_test

import (
	"slices"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/testkit"
	"github.com/brood/brood/internal/testkit/broodtest"
)

const (
	stallWarning = "no process or test has begun or ended for"
	// deadlock waits for a lock that its parent holds.
	deadlock = `exec flock -o registry.busy flock registry.busy true`
)

func awaitLog(t *testing.T, job *broodtest.Job, want string) {
	t.Helper()
	testkit.Eventually(t, "brood to print "+want, func() bool { return strings.Contains(job.Stderr(), want) })
}

func waitsForALock(r *report.Report) bool {
	isLock := func(link report.Link) bool { return link.Wait != nil && link.Wait.On == report.OnLock }
	return slices.ContainsFunc(r.Stuck, func(c report.Chain) bool {
		i := slices.IndexFunc(c.Links, isLock)
		return i >= 0 && len(r.Index().Process(c.Links[i].Process).Now.Waits) > 0
	})
}

func TestAStallIsExplainedWhileTheJobRuns(t *testing.T) {
	eachSource(t, func(t *testing.T, source string) {
		job := marked(t, from(source, "--warn-stall", "1s"), deadlock).Start()
		awaitLog(t, job, "registry.busy")
		wantText(t, job.Stderr(), stallWarning, `in "checkout"`)
		must(t, job.Cmd.Process.Signal(syscall.SIGTERM))
		result := job.Wait()
		for _, p := range result.Processes {
			if p.Exit == nil { // The waiter gets its lock, and ends by itself.
				testkit.Eventually(t, "the waiter to end", func() bool { return !stillRuns(t, p.ID) })
			}
		}
		if !waitsForALock(result.Report) {
			t.Errorf("the final report has the chains %+v", result.Stuck)
		}
	})
}

func TestABusyJobIsNotCalledStuck(t *testing.T) {
	t.Parallel()
	job := broodtest.New(t, from("procfs", "--warn-stall", "1s"), "sh", "-c", "while :; do :; done").Start()
	awaitLog(t, job, "Busy")
	must(t, job.Cmd.Process.Signal(syscall.SIGTERM))
	wantNoText(t, job.Wait().Stderr, "Stuck")
}

func TestProgressKeepsTheStallWarningSilent(t *testing.T) {
	eachSource(t, func(t *testing.T, source string) {
		result := broodtest.Run(t, from(source, "--warn-stall", "4s"), "sh", "-c", "for i in $(seq 25); do sleep 0.2; done")
		wantNoText(t, result.Stderr, stallWarning)
	})
}

func TestOffAndQuietSilenceTheStallWarning(t *testing.T) {
	t.Parallel()
	for _, flags := range [][]string{{"--warn-stall", "off"}, {"--warn-stall", "10ms", "--quiet"}} {
		wantNoText(t, broodtest.Run(t, from("procfs", flags...), "sleep", "1").Stderr, stallWarning)
	}
}

func TestAJobThatRecoversFromAStallHasNoChains(t *testing.T) {
	t.Parallel()
	job := broodtest.New(t, from("procfs", "--warn-stall", "100ms"), "cat")
	input, err := job.Cmd.StdinPipe()
	must(t, err)
	awaitLog(t, job.Start(), stallWarning)
	must(t, input.Close())
	if result := job.Wait(); result.Status != 0 || len(result.Stuck) > 0 {
		t.Errorf("status %d, and the chains %+v", result.Status, result.Stuck)
	}
}

func TestAnIdleCheckpointExplainsASignalToTheWholeGroup(t *testing.T) {
	eachSource(t, func(t *testing.T, source string) {
		job := marked(t, from(source, "--checkpoint", "100ms", "--warn-stall", "off"), deadlock)
		job.Cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
		job.Start().AwaitReport("a checkpoint with the chain", func(r *report.Report) bool {
			return r.Job.Open && waitsForALock(r)
		})
		must(t, unix.Kill(-job.Cmd.Process.Pid, syscall.SIGTERM))
		if result := job.Wait(); !waitsForALock(result.Report) || !strings.Contains(result.Stderr, "registry.busy") {
			t.Errorf("the chains are %+v\n%s", result.Stuck, result.Stderr)
		}
	})
}

func TestTheLogHasTheChainOfAJobThatIgnoresItsCancellation(t *testing.T) {
	t.Parallel()
	job := marked(t, from("procfs", "--checkpoint", "100ms"), "trap '' TERM; "+deadlock).Start()
	job.AwaitReport("a hang", func(r *report.Report) bool { return waitsForALock(r) && r.Stuck[0].Deadlock })
	must(t, job.Cmd.Process.Signal(syscall.SIGTERM))
	awaitLog(t, job, "registry.busy")
	wantText(t, job.Stderr(), "the command still runs")
	must(t, job.Cmd.Process.Signal(syscall.SIGUSR1))
	job.Wait()
}

func TestAQuietTimeoutPrintsTheChain(t *testing.T) {
	t.Parallel()
	result := broodtest.TimeOut(t, from("procfs", "--quiet"), broodtest.Prints("locked"),
		"flock", "-o", "registry.busy", "sh", "-c", "echo locked; exec flock registry.busy true")
	wantText(t, result.Stderr, "stopping the job", "registry.busy")
}

func TestStallWarningsThatNobodyReadsHoldUpNoTimeout(t *testing.T) {
	t.Parallel()
	job := broodtest.New(t, from("procfs", "--warn-stall", "100ms", "--timeout", "1s"), "sleep", "600")
	_, job.Cmd.Stderr = fullPipe(t)
	wantStopped(t, job.Start().Wait(), 124, report.StoppedByTimeout)
}
