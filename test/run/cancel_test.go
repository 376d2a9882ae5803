package run_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/testkit"
	"github.com/brood/brood/internal/testkit/broodtest"
)

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// awaitPID returns the number that the command has printed.
func awaitPID(t *testing.T, job *broodtest.Job) (pid int) {
	t.Helper()
	awaitOutput(t, job, "\n")
	_, err := fmt.Sscan(job.Stdout(), &pid)
	must(t, err)
	return pid
}

func TestASignalPastBroodStopsTheJob(t *testing.T) {
	eachSource(t, func(t *testing.T, source string) {
		for _, c := range []struct {
			script string
			status int
			to     report.Recipient
		}{
			{"echo $$; exec sleep 600", 143, report.ToCommand},
			{"trap 'exit 0' TERM; echo $$; read -r _", 0, report.ToCommand},
			{"sh -c 'echo $$; exec sleep 600' || exit 1", 1, report.ToMember},
		} {
			if source == "procfs" && c.status != 143 {
				continue // Polling sees only a signal that the command dies of.
			}
			job := marked(t, from(source, "--checkpoint", "20ms"), c.script)
			onPipe(t, job)
			pid := awaitPID(t, job.Start())
			if source == "procfs" {
				job.AwaitReport("the mark, and the end of its command", func(r *report.Report) bool {
					return len(r.Marks) == 1 && (len(r.Processes) == 1 || r.Processes[1].Exit != nil)
				})
			}
			signalEach(syscall.SIGTERM, pid)
			result := job.Wait()
			running := wantStopped(t, result, c.status, report.StoppedBySignal)
			stopped := result.Job.Stopped
			if stopped.To != c.to || !slices.Equal(stopped.Marks, []string{"checkout"}) || len(result.Deaths) > 0 ||
				len(running) == 0 || running[len(running)-1].PID != pid || (stopped.Sender == nil) != (source == "procfs") {
				t.Errorf("%s: stopped is %+v\n%s", c.script, stopped, result.Stderr)
			}
			if source == "bpf" {
				wantText(t, oneLine(result.Stderr), fmt.Sprintf("received SIGTERM from run.test (pid %d)", os.Getpid()))
			}
		}
	})
}

func TestAJobsOwnSignalIsNoStop(t *testing.T) {
	eachSource(t, func(t *testing.T, source string) {
		scripts := []string{"kill 0", "trap : TERM; kill 0; sleep 0.2"}
		if source == "bpf" {
			scripts = append(scripts, "kill $$", "sh -c 'kill $PPID'; sleep 600")
		}
		for _, script := range scripts {
			job := broodtest.New(t, from(source, "--grace", "0", "--kill-leaks"), "sh", "-c", script)
			onPipe(t, job)
			if result := job.Start().Wait(); result.Job.Stopped != nil || len(result.Deaths) > 0 {
				t.Errorf("%s:\n%s", script, result.Stderr)
			}
		}
	})
}

// The sender is a child of the test, and so no ancestor of brood.
func TestAnOutsidersTERMIsADeathUnlessBroodGetsItToo(t *testing.T) {
	t.Parallel()
	testkit.NeedRoot(t)
	for _, cancel := range []bool{false, true} {
		job := broodtest.New(t, from("bpf"), "sh", "-c", "sleep 600 & echo $!; wait; read -r _; :")
		input := onPipe(t, job)
		targets := fmt.Sprint(awaitPID(t, job.Start()))
		if cancel {
			targets += fmt.Sprint(" ", job.Cmd.Process.Pid)
		}
		must(t, testkit.Command(t, broodtest.Copy(t, "/bin/bash", "earlyoom"), "-c", "kill "+targets).Run())
		if !cancel {
			must(t, input.Close())
		}
		result := job.Wait()
		if (*result.Totals.Deaths == 0) != cancel || (result.Job.Stopped != nil) != cancel {
			t.Errorf("cancelled: %t\n%s", cancel, result.Stderr)
		}
		wantText(t, oneLine(result.Stderr), "earlyoom (pid")
	}
}

// startStep runs brood in a shell's script, as its arguments. The command runs until it gets a line.
func startStep(t *testing.T, script string) (job *broodtest.Job, input *os.File) {
	options := from("procfs", "--markdown", "summary.md", "--html", "page.html")
	options.Wrapper = []string{"bash", "-ec", "exec 3<&0; " + script, "bash"}
	job = broodtest.New(t, options, "sh", "-c", "trap 'echo signalled' INT TERM HUP; sleep 0.2; echo ready; read -r _ <&3")
	input = onPipe(t, job)
	awaitOutput(t, job.Start(), "ready")
	brood, err := process.ReadPID(named(tree(t, job.Cmd.Process.Pid), "brood")[0], process.Dir.Stat)
	must(t, err)
	// brood outlives the shell, and must not write its files while their directory is removed.
	t.Cleanup(func() {
		_ = input.Close()
		testkit.Eventually(t, "the end of brood", func() bool { return !process.IDFromStat(brood).MayBeAlive() })
	})
	return job, input
}

func TestTheDeathOfTheWaitingShellIsACancellation(t *testing.T) {
	t.Parallel()
	for _, script := range []string{`"$@"; :`, `(timeout 1h "$@"; :) | cat`} {
		job, input := startStep(t, script)
		signalEach(syscall.SIGTERM, job.Cmd.Process.Pid)
		exitStatus(t, job)
		testkit.Eventually(t, "the summary", func() bool { return strings.Contains(job.Stderr(), "Evidence") })
		const words = "the process that waited for brood died of "
		wantText(t, oneLine(job.Stderr()), words)
		wantText(t, read(t, job.Cmd.Dir, "summary.md"), words)
		wantText(t, read(t, job.Cmd.Dir, "page.html"), words)
		if early := broodtest.ReadReport(t, job.ReportPath()).Job; !early.Open || early.Stopped.To != report.ToCaller {
			t.Errorf("%s: the job is %+v", script, early)
		}
		send(t, input, "\n")
		final := job.AwaitReport("the end", func(r *report.Report) bool { return !r.Job.Open })
		if final.Job.Stopped == nil || *final.Job.Status != 0 || job.Stdout() != "ready\n" {
			t.Errorf("%s: the job is %+v, and printed %q", script, final.Job, job.Stdout())
		}
	}
}

func TestADetachedBroodOutlivesItsShell(t *testing.T) {
	t.Parallel()
	const exits = "until [ -e exit ]; do sleep 0.02; done"
	for _, script := range []string{`"$@" & ` + exits, `nohup "$@" & wait`, `setsid "$@"; :`} {
		t.Run("", func(t *testing.T) {
			t.Parallel()
			job, input := startStep(t, script)
			if strings.HasSuffix(script, exits) {
				must(t, os.WriteFile(filepath.Join(job.Cmd.Dir, "exit"), nil, 0o644))
			} else {
				signalEach(syscall.SIGTERM, job.Cmd.Process.Pid)
			}
			exitStatus(t, job)
			// The first checkpoint comes by default, and long after brood would have taken the job for cancelled.
			open := job.AwaitReport("the open job", func(*report.Report) bool { return true })
			send(t, input, "\n")
			final := job.AwaitReport("the end", func(r *report.Report) bool { return !r.Job.Open })
			if open.Job.Duration < 5000 || open.Job.Stopped != nil || final.Job.Stopped != nil {
				t.Errorf("%s: the job was %+v, and then %+v", script, open.Job, final.Job)
			}
		})
	}
}

func TestTheDeathOfTheShellInTheGraceIsACancellation(t *testing.T) {
	t.Parallel()
	options := from("procfs", "--grace", "1h", "--kill-leaks")
	options.Wrapper = []string{"bash", "-c", `"$@"; :`, "bash"}
	job := broodtest.New(t, options, "sh", "-c", "sleep 600 & sleep 0.2; echo $$")
	root := fmt.Sprint("/proc/", awaitPID(t, job.Start()))
	testkit.Eventually(t, "the root's end", func() bool { return !exists(root) })
	signalEach(syscall.SIGTERM, job.Cmd.Process.Pid)
	exitStatus(t, job)
	testkit.Eventually(t, "the summary", func() bool { return strings.Contains(job.Stderr(), "Evidence") })
	if stopped := broodtest.ReadReport(t, job.ReportPath()).Job.Stopped; stopped == nil || stopped.To != report.ToCaller {
		t.Errorf("the stop is %+v\n%s", stopped, job.Stderr())
	}
}
