package run_test

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/brood/brood/internal/testkit"
	"github.com/brood/brood/internal/testkit/broodtest"
)

// A listener is a job that prints the signals that it gets. It ends at SIGTERM,
// whose number is the highest, so that it overtakes no other on its way.
func listener(t *testing.T, source string) *broodtest.Job {
	return broodtest.New(t, from(source), broodtest.Helper(t, "listen", "SIGTERM")...)
}

func wantSignals(t *testing.T, job *broodtest.Job, want ...string) {
	t.Helper()
	must(t, job.Cmd.Process.Signal(syscall.SIGTERM))
	result := job.Wait()
	if got, want := result.Stdout, "ready\n"+strings.Join(want, "\n")+"\nSIGTERM\n"; got != want || result.Status != 0 {
		t.Errorf("status %d; the command printed %q, want %q", result.Status, got, want)
	}
}

func TestKeysSignalOnce(t *testing.T) {
	eachSource(t, func(t *testing.T, source string) {
		for key, name := range map[string]string{"\x03": "SIGINT", "\x1c": "SIGQUIT"} {
			job := listener(t, source)
			keyboard := onTerminal(t, job)
			awaitOutput(t, job.Start(), "ready")

			// Were brood running, a copy from it could merge with the original unseen.
			must(t, job.Cmd.Process.Signal(syscall.SIGSTOP))
			must(t, unix.Waitid(unix.P_PID, job.Cmd.Process.Pid, new(unix.Siginfo), unix.WSTOPPED, nil))
			send(t, keyboard, key)
			awaitOutput(t, job, name)
			must(t, job.Cmd.Process.Signal(syscall.SIGCONT))
			wantSignals(t, job, name)
		}
	})
}

// timeout(1) moves to a group of its own, which the terminal does not signal.
func TestCtrlCReachesACommandThatLeftTheGroup(t *testing.T) {
	eachSource(t, func(t *testing.T, source string) {
		job := broodtest.New(t, from(source), "timeout", "20", "sh", "-c", "echo ready; exec sleep 600")
		keyboard := onTerminal(t, job)
		awaitOutput(t, job.Start(), "ready")
		send(t, keyboard, "\x03")
		if result := job.Wait(); result.Status != 128+int(syscall.SIGINT) {
			t.Errorf("status %d, want that of SIGINT", result.Status)
		}
	})
}

func TestSignalsToBroodAreForwardedOnce(t *testing.T) {
	eachSource(t, func(t *testing.T, source string) {
		for name, attach := range inputs {
			t.Run(name, func(t *testing.T) {
				job := listener(t, source)
				attach(t, job)
				awaitOutput(t, job.Start(), "ready")
				names := []string{"SIGINT", "SIGQUIT", "SIGHUP", "SIGUSR1", "SIGUSR2"}
				for _, name := range names {
					must(t, job.Cmd.Process.Signal(unix.SignalNum(name)))
					awaitOutput(t, job, name)
				}
				wantSignals(t, job, names...)
			})
		}
	})
}

// brood must not take a kill for the key that came before it.
func TestKillAfterCtrlC(t *testing.T) {
	eachSource(t, func(t *testing.T, source string) {
		job := listener(t, source)
		keyboard := onTerminal(t, job)
		awaitOutput(t, job.Start(), "ready")
		send(t, keyboard, "\x03")
		awaitOutput(t, job, "SIGINT")
		// Once this has passed through brood, so has the key.
		must(t, job.Cmd.Process.Signal(syscall.SIGUSR1))
		awaitOutput(t, job, "SIGUSR1")
		must(t, job.Cmd.Process.Signal(syscall.SIGINT))
		awaitOutput(t, job, "SIGUSR1\nSIGINT")
		wantSignals(t, job, "SIGINT", "SIGUSR1", "SIGINT")
	})
}

func TestCancelledJobIsReported(t *testing.T) {
	eachSource(t, func(t *testing.T, source string) {
		for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGHUP, syscall.SIGUSR1, syscall.SIGUSR2,
			syscall.SIGINT} {
			job := broodtest.New(t, from(source), "sh", "-c", "echo ready; exec sleep 600")
			keyboard := onTerminal(t, job)
			awaitOutput(t, job.Start(), "ready")
			if signal == syscall.SIGINT {
				send(t, keyboard, "\x03")
			} else {
				must(t, job.Cmd.Process.Signal(signal))
			}
			result, want := job.Wait(), 128+int(signal)
			exit := result.Processes[0].Exit
			if result.Status != want || exit == nil || exit.Signal == nil || *exit.Signal != int(signal) {
				t.Errorf("%v: status %d, want %d; the root's exit is %+v", signal, result.Status, want, exit)
			}
			wantText(t, result.Stderr, "Peak")
		}
	})
}

// As under nohup, or in the background of a script.
func TestIgnoredSignalsStayIgnored(t *testing.T) {
	eachSource(t, func(t *testing.T, source string) {
		options := from(source)
		options.Wrapper = []string{"sh", "-c", `trap '' HUP INT; exec "$@"`, "sh"}
		job := broodtest.New(t, options, "sh", "-c", "echo ready; exec sleep 600")
		onPipe(t, job)
		awaitOutput(t, job.Start(), "ready")
		must(t, syscall.Kill(-job.Cmd.Process.Pid, syscall.SIGHUP))
		must(t, syscall.Kill(-job.Cmd.Process.Pid, syscall.SIGINT))
		must(t, job.Cmd.Process.Signal(syscall.SIGTERM))
		if result := job.Wait(); result.Status != 128+int(syscall.SIGTERM) {
			t.Errorf("status %d, want that of SIGTERM", result.Status)
		}
	})
}

func TestCommandOutlivesAKilledBrood(t *testing.T) {
	eachSource(t, func(t *testing.T, source string) {
		job := broodtest.New(t, from(source), "sh", "-c", `echo ready; read -r line; /bin/echo "$line"`)
		input := onPipe(t, job)
		awaitOutput(t, job.Start(), "ready")
		must(t, job.Cmd.Process.Kill())
		exitStatus(t, job)
		send(t, input, "still here\n")
		awaitOutput(t, job, "still here")
	})
}

func TestSignalCutsTheGraceShort(t *testing.T) {
	eachSource(t, func(t *testing.T, source string) {
		job := broodtest.New(t, from(source, "--grace", "1h", "--kill-leaks"), "sh", "-c", "sleep 600 & echo $$")
		awaitOutput(t, job.Start(), "\n")
		root := fmt.Sprint("/proc/", strings.TrimSpace(job.Stdout()))
		testkit.Eventually(t, "the root's end", func() bool { return !exists(root) })
		testkit.Eventually(t, "the report", func() bool {
			_ = job.Cmd.Process.Signal(syscall.SIGTERM)
			return exists(job.ReportPath())
		})
		if result := job.Wait(); result.Totals.Leaked != 1 || result.Job.Stopped == nil {
			t.Errorf("want one leak of a stopped job:\n%s", result.Stderr)
		}
	})
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
