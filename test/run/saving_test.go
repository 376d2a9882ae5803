package run_test

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/testkit"
	"github.com/brood/brood/internal/testkit/broodtest"
	"github.com/brood/brood/procfs"
)

func readFile(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	must(t, err)
	return string(content)
}

func TestACheckpointOutlivesBrood(t *testing.T) {
	eachSource(t, func(t *testing.T, source string) {
		job := broodtest.New(t, from(source, "--checkpoint", "50ms", "--html", "page.html", "--fail-on-leak"),
			broodtest.Helper(t, "worker")...)
		must(t, os.WriteFile(job.ReportPath(), []byte("an earlier run's"), 0o644))
		input := onPipe(t, job)
		job.Start().AwaitReport("the start", func(r *report.Report) bool { return r.Job.Open })
		send(t, input, "hold 64\n")
		job.AwaitReport("the growth", func(r *report.Report) bool {
			return testkit.AtLeast(r.Totals.PeakPrivateBytes, 64*mib)
		})
		must(t, job.Cmd.Process.Kill())
		if result := job.Wait(); !result.Job.Open || result.Gates[0].Verdict != report.Unproven {
			t.Errorf("the job is %+v, with the gates %+v", result.Job, result.Gates)
		}
		wantText(t, readFile(t, filepath.Join(job.Cmd.Dir, "page.html")), "had not ended", "</html>")
	})
}

func TestAFullDiskCostsOneWarningAndNoGoodFile(t *testing.T) {
	t.Parallel()
	if !testkit.InPIDNamespace(t) {
		return
	}
	disk := testkit.TempDir(t)
	must(t, unix.Mount("tmpfs", disk, "tmpfs", 0, "size=128k"))
	t.Cleanup(func() { _ = unix.Unmount(disk, unix.MNT_DETACH) })
	path := filepath.Join(disk, "report.json")
	// The disk stays full for a while after the warning, so that further checkpoints fail too.
	const script = `fill() { cat /dev/zero >>$0/filler 2>/dev/null; sleep 0.05; }
		until [ -e $0/report.json ]; do sleep 0.01; done
		until [ -e warned ]; do fill; done
		for i in $(seq 20); do fill; done
		cp $0/report.json last.json; rm $0/filler`
	job := broodtest.New(t, from("procfs", "--checkpoint", "10ms", "--json", path), "sh", "-c", script, disk).Start()
	testkit.Eventually(t, "the warning", func() bool { return strings.Contains(job.Stderr(), "could not be saved") })
	must(t, os.WriteFile(filepath.Join(job.Cmd.Dir, "warned"), nil, 0o644))
	if status := exitStatus(t, job); status != 0 || strings.Count(job.Stderr(), "could not be saved") != 1 {
		t.Errorf("status %d\n%s", status, job.Stderr())
	}
	if !broodtest.ReadReport(t, filepath.Join(job.Cmd.Dir, "last.json")).Job.Open ||
		broodtest.ReadReport(t, path).Job.Open {
		t.Error("want a checkpoint while the disk was full, and the last report after")
	}
}

func TestASignalSavesTheJobAsItStands(t *testing.T) {
	eachSource(t, func(t *testing.T, source string) {
		job := broodtest.New(t, from(source, "--markdown", "summary.md"), "sh", "-c", "trap '' HUP; echo ready; read -r _")
		input := onPipe(t, job)
		awaitOutput(t, job.Start(), "ready")
		must(t, job.Cmd.Process.Signal(syscall.SIGHUP))
		open := job.AwaitReport("the signal", func(r *report.Report) bool { return r.Job.Stopped != nil })
		stopped := open.Job.Stopped
		if !open.Job.Open || *stopped.Signal != int(syscall.SIGHUP) || len(stopped.Running) != 1 {
			t.Errorf("the job is %+v, and stopped is %+v", open.Job, stopped)
		}
		send(t, input, "\n")
		wantStopped(t, job.Wait(), 0, report.StoppedBySignal)
		if summary := readFile(t, filepath.Join(job.Cmd.Dir, "summary.md")); strings.Count(summary, "### brood:") != 1 {
			t.Errorf("the Markdown is:\n%s", summary)
		}
	})
}

func TestASignalToTheWholeGroupIsTheCause(t *testing.T) {
	eachSource(t, func(t *testing.T, source string) {
		job := marked(t, from(source), "sleep 600 & echo $$ ready; wait")
		onPipe(t, job)
		awaitOutput(t, job.Start(), "ready")
		var shell int
		_, err := fmt.Sscan(job.Stdout(), &shell)
		must(t, err)
		// While brood is stopped, the job dies before brood can take a snapshot of it.
		must(t, job.Cmd.Process.Signal(syscall.SIGSTOP))
		must(t, syscall.Kill(-job.Cmd.Process.Pid, syscall.SIGTERM))
		testkit.Eventually(t, "the end of the shell", func() bool {
			stat, err := procfs.Default().Stat(shell)
			return err != nil || stat.State == 'Z'
		})
		must(t, job.Cmd.Process.Signal(syscall.SIGCONT))
		result := job.Wait()
		running := wantStopped(t, result, 143, report.StoppedBySignal)
		stopped := result.Job.Stopped
		if len(running) == 0 || source == "bpf" && (len(running) != 2 || len(stopped.Marks) != 1) {
			t.Errorf("stopped is %+v", stopped)
		}
	})
}

func TestTheReportIsSavedBeforeCleanUp(t *testing.T) {
	eachSource(t, func(t *testing.T, source string) {
		job := broodtest.New(t, from(source, "--grace", "0", "--kill-leaks"), "sh", "-c",
			"trap '' TERM; sleep 60 & sleep 0.3").Start()
		before := job.AwaitReport("the leak", func(r *report.Report) bool { return r.Totals.Leaked == 1 })
		if root := before.Leaks[0].Root; !stillRuns(t, root) {
			t.Error("the first report came after clean-up")
		}
		if after := job.Wait(); after.Leaks[0].Outcome != report.Ended {
			t.Errorf("the last report has the leak %+v", after.Leaks[0])
		}
	})
}

func TestAStalledStderrHoldsUpNoFile(t *testing.T) {
	eachSource(t, func(t *testing.T, source string) {
		reader, writer := fullPipe(t)
		job := broodtest.New(t, from(source, "--warn-at", "1K"), "sleep", "0.3")
		job.Cmd.Stderr = writer
		job.Start()
		must(t, writer.Close())
		job.AwaitReport("the closed job", func(r *report.Report) bool { return !r.Job.Open })

		// Nothing is lost for a reader that comes back.
		printed, err := io.ReadAll(reader)
		must(t, err)
		wantText(t, strings.TrimSpace(string(printed)), "warning: the job holds", "sleep exited 0")
	})
}

func TestCtrlCEndsBroodAsItDoesTheCommand(t *testing.T) {
	eachSource(t, func(t *testing.T, source string) {
		for script, diesOfIt := range map[string]bool{"echo ready; exec sleep 600": true,
			"trap 'exit 130' INT; echo ready; read -r _": false} {
			job := broodtest.New(t, from(source), "sh", "-c", script)
			keyboard := onTerminal(t, job)
			awaitOutput(t, job.Start(), "ready")
			send(t, keyboard, "\x03")
			result := job.Wait()
			status := job.Cmd.ProcessState.Sys().(syscall.WaitStatus)
			if (status.Signal() == syscall.SIGINT) != diesOfIt || *result.Job.Status != 130 {
				t.Errorf("%s: brood ended with %v", script, job.Cmd.ProcessState)
			}
		}
	})
}

func TestACheckpointLeavesARemovedDirectoryToTheJob(t *testing.T) {
	t.Parallel()
	options := from("procfs", "--checkpoint", "1ms", "--html", "out/page.html")
	options.Dir = testkit.TempDir(t)
	must(t, os.Mkdir(filepath.Join(options.Dir, "out"), 0o755))
	result := broodtest.Run(t, options, "sh", "-ec", "mv out old; sleep 1.5; mkdir out")
	wantText(t, readFile(t, filepath.Join(options.Dir, "out/page.html")), "sh exited 0")
	if strings.Count(result.Stderr, "could not be saved") != 1 {
		t.Errorf("brood printed:\n%s", result.Stderr)
	}
}

func TestTheLastMarkdownReplacesAnEarlyOne(t *testing.T) {
	t.Parallel()
	job := broodtest.New(t, from("procfs", "--markdown", "summary.md"), "sh", "-c",
		"trap '' HUP; echo own words >summary.md; echo ready; read -r _")
	input, path := onPipe(t, job), filepath.Join(job.Cmd.Dir, "summary.md")
	awaitOutput(t, job.Start(), "ready")
	must(t, job.Cmd.Process.Signal(syscall.SIGHUP))
	testkit.Eventually(t, "the early Markdown",
		func() bool { return strings.Contains(readFile(t, path), "had not ended") })
	send(t, input, "\n")
	job.Wait()
	summary := readFile(t, path)
	if strings.Count(summary, "### brood:") != 1 || strings.Contains(summary, "had not ended") ||
		!strings.HasPrefix(summary, "own words") {
		t.Errorf("the Markdown is:\n%s", summary)
	}
}

func TestNoReaderHoldsBroodPastItsTimeout(t *testing.T) {
	t.Parallel()
	job := broodtest.New(t, from("procfs", "--timeout", "100ms", "--html", "-"), "sleep", "600")
	_, job.Cmd.Stdout = fullPipe(t)
	result := job.Start().Wait()
	wantStopped(t, result, 124, report.StoppedByTimeout)
	wantText(t, result.Stderr, "timed out", "nobody read")
}

func TestCtrlCDuringTheGraceEndsBroodToo(t *testing.T) {
	t.Parallel()
	// The shell's PID is gone once brood has collected its status, and then the grace has begun.
	const script = "trap '' INT HUP; (while kill -0 $$ 2>/dev/null; do sleep 0.05; done; echo ready; exec sleep 60) &"
	job := broodtest.New(t, from("procfs", "--grace", "1h", "--kill-leaks"), "sh", "-c", script)
	keyboard := onTerminal(t, job)
	awaitOutput(t, job.Start(), "ready")
	send(t, keyboard, "\x03")
	if result := job.Wait(); result.Status != 130 || *result.Job.Status != 0 || result.Totals.Leaked != 1 {
		t.Errorf("status %d\n%s", result.Status, result.Stderr)
	}
}

func fullPipe(t *testing.T) (reader, writer *os.File) {
	t.Helper()
	reader, writer, err := os.Pipe()
	must(t, err)
	t.Cleanup(func() { _, _ = reader.Close(), writer.Close() })
	size, err := unix.FcntlInt(writer.Fd(), unix.F_GETPIPE_SZ, 0)
	must(t, err)
	send(t, writer, strings.Repeat("\n", size))
	return reader, writer
}

func TestAnEarlierReportIsGoneWhenTheCommandStarts(t *testing.T) {
	t.Parallel()
	if !testkit.InPIDNamespace(t) {
		return
	}
	// A name that cannot be removed gets an empty file.
	const script = `set -e; mkdir locked; touch bound; for f in plain locked/page source; do echo earlier >$f; done
		mount --bind source bound; chown 60901 locked/page
		"$0" run -q --checkpoint off --json plain --html bound -- sh -c 'test ! -e plain && test ! -s bound'
		setpriv --reuid 60901 "$0" run -q --source procfs --html locked/page -- test ! -s locked/page
		echo kept >log; "$0" run -q --json /dev/stdout -- true >>log
		grep -q kept log; grep -l 'brood' plain source locked/page log; umount bound`
	cmd := testkit.Command(t, "sh", "-c", script, testkit.Brood(t))
	cmd.Dir = testkit.TempDir(t)
	if output, err := cmd.CombinedOutput(); err != nil || oneLine(string(output)) != "plain source locked/page log" {
		t.Errorf("%v\n%s", err, output)
	}
}
