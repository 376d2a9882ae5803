package run_test

import (
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/testkit/broodtest"
)

// afterCommand begins a leak that goes on once brood has collected the command's status, and so is in the grace.
const afterCommand = "(while kill -0 $$ 2>/dev/null; do sleep 0.02; done; "

func TestATimeoutInTheGraceShowsHowTheCommandEnded(t *testing.T) {
	t.Parallel()
	options := from("bpf", "--grace", "1h", "--timeout", "1s")
	result := broodtest.New(t, options, "sh", "-c", "sleep 600 & exit 7").Start().Wait()
	wantText(t, oneLine(result.Stderr), "sh exited 7, and what it left timed out")
}

func TestGuardsWatchDuringTheGrace(t *testing.T) {
	eachSource(t, func(t *testing.T, source string) {
		job := marked(t, from(source, "--grace", "1h", "--warn-at", "20M", "--stop-at", "64M"),
			afterCommand+`exec "$0" grow 400 10) &`)
		result := job.Start().Wait()
		wantStopped(t, result, 123, report.StoppedByMemory)
		if source == "bpf" { // Polling may find the job past both levels at once.
			wantText(t, result.Stderr, "warning: the job holds")
		}

		result = marked(t, from(source, "--grace", "1h", "--timeout", "1s"), "sleep 600 &").Start().Wait()
		wantStopped(t, result, 124, report.StoppedByTimeout)
	})
}

func TestCheckpointsGoOnDuringTheGrace(t *testing.T) {
	t.Parallel()
	job := broodtest.New(t, from("procfs", "--grace", "1h", "--checkpoint", "20ms"), "sh", "-c",
		"exec 3<&0; "+afterCommand+"read -r _ <&3) &")
	input := onPipe(t, job)
	job.Start().AwaitReport("the grace", func(r *report.Report) bool { return r.Job.Open && r.Job.Status != nil })
	send(t, input, "\n")
	job.Wait()
}

func TestALeakThatHoldsTheOutputIsSaidToHangTheStep(t *testing.T) {
	t.Parallel()
	for flags, want := range map[string]string{
		"--quiet":       "; --kill-leaks ends it",
		"--keep=sleep":  "; redirect its output",
		"--quiet=false": "; --kill-leaks ends it",
		"--kill-leaks":  "",
	} {
		reader, writer, err := os.Pipe()
		must(t, err)
		job := broodtest.New(t, from("procfs", "--grace", "0", flags), "sh", "-c",
			"sleep 600 & until grep -q sleep /proc/$!/comm; do :; done")
		job.Cmd.Stdout = writer
		result := job.Start().Wait()
		for _, p := range result.Processes {
			if stillRuns(t, p.ID) {
				signalEach(syscall.SIGKILL, p.PID)
			}
		}
		_, _ = reader.Close(), writer.Close()
		summary := oneLine(result.Stderr)
		if strings.Contains(summary, "the step will hang") != (want != "") || !strings.Contains(summary, want) {
			t.Errorf("%s:\n%s", flags, result.Stderr)
		}
	}
}
