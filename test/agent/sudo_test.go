package agent_test

import (
	"io"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"

	"github.com/brood/brood/internal/testkit"
	"github.com/brood/brood/internal/testkit/broodtest"
)

// allowCollector lets alice start the private agent of `brood run --sudo` with no password.
func (h *host) allowCollector() {
	testkit.AllowSudo(h.t, alice, "NOPASSWD: "+testkit.Brood(h.t)+" agent private *")
}

func TestSudoLeavesNothing(t *testing.T) {
	isolate(t, func(h *host) {
		h.allowCollector()
		const script = "cat; id -u; ls /proc/$$/fd; exit 6"
		want := "input\n" + h.shell(alice, script).stdout
		job := h.newRun(alice, []string{"--sudo", "--grace", "0", "--kill-leaks"}, "sh", "-c", script)
		job.Cmd.Stdin = strings.NewReader("input\n")
		result := job.Start().Wait()
		if result.Status != 6 || result.Stdout != want || !result.Evidence.Complete || result.Totals.Processes != 4 {
			t.Errorf("status %d and output %q, want 6 and %q\n%s", result.Status, result.Stdout, want, result.Stderr)
		}
		if left := otherPIDs(t); len(left) > 0 {
			t.Errorf("processes %v are left", left)
		}

		job, release := h.startBlockedRun("--sudo")
		sockets, err := os.ReadFile("/proc/net/unix")
		must(t, err)
		_, name, _ := strings.Cut(string(sockets), "@brood-")
		h.brood(alice, "job", "list", "--socket", "@brood-"+strings.Fields(name)[0]).want(1, "private")
		must(t, job.Cmd.Process.Kill())
		release()
		_ = job.Cmd.Wait()
		testkit.Eventually(t, "the private agent to end with brood", func() bool { return len(otherPIDs(t)) == 0 })
	})
}

func TestSudoFailsBeforeTheCommand(t *testing.T) {
	isolate(t, func(h *host) {
		testkit.AllowSudo(t, alice, "ALL")
		refused := h.brood(alice, "run", "--sudo", "echo", "ran").want(125, "a password is required", "NOPASSWD")
		if refused.stdout != "" {
			t.Error("the command ran")
		}
		h.shell(alice, "PATH=/nowhere "+testkit.Brood(t)+" run --sudo /bin/true").want(125, "sudo was not found")
		h.shell(root, "PATH=/nowhere "+testkit.Brood(t)+" run --sudo --require-complete /bin/true").want(0)
		h.brood(alice, "run", "--sudo", "--source", "procfs", "true").want(125, "drop one")
	})
}

// startOnTerminal starts a job with a controlling terminal. It returns the terminal's
// keyboard, and a function that waits for text on its screen.
func startOnTerminal(t *testing.T, job *broodtest.Job, typedAhead string) (io.Writer, func(words string)) {
	keyboard, terminal, err := pty.Open()
	must(t, err)
	defer terminal.Close()
	t.Cleanup(func() { _ = keyboard.Close() })
	_, err = keyboard.WriteString(typedAhead)
	must(t, err)
	job.Cmd.Stdin, job.Cmd.Stdout, job.Cmd.Stderr = terminal, terminal, terminal
	job.Cmd.SysProcAttr.Setsid, job.Cmd.SysProcAttr.Setctty = true, true
	job.Start()
	var screen []byte
	return keyboard, func(words string) {
		t.Helper()
		for piece := make([]byte, 4096); !strings.Contains(string(screen), words); {
			n, err := keyboard.Read(piece)
			screen = append(screen, piece[:n]...)
			if err != nil {
				t.Fatalf("no %q on the screen:\n%s", words, screen)
			}
		}
	}
}

func TestSudoLeavesTheTerminalToTheCommand(t *testing.T) {
	isolate(t, func(h *host) {
		h.allowCollector()
		job := h.newRun(alice, []string{"--sudo"}, "sh", "-c", `read line; echo "got $line"; exec sleep 600`)
		keyboard, await := startOnTerminal(t, job, "typed ahead\n")
		await("got typed ahead")
		_, err := keyboard.Write([]byte{'C' & 0x1f})
		must(t, err)
		await("Evidence")
		result := job.Wait()
		if *result.Job.Status != 128+int(syscall.SIGINT) || !result.Evidence.Complete || len(otherPIDs(t)) > 0 {
			t.Errorf("after Ctrl-C: status %d, evidence %+v, processes %v", *result.Job.Status, result.Evidence, otherPIDs(t))
		}
	})
}

func TestSudoAsksForAPasswordOnATerminal(t *testing.T) {
	isolate(t, func(h *host) {
		testkit.AllowSudo(t, alice, "ALL")
		job := h.newRun(alice, []string{"--sudo"}, "true")
		keyboard, await := startOnTerminal(t, job, "")
		await("password for")
		_, err := io.WriteString(keyboard, testkit.SudoPassword+"\n")
		must(t, err)
		await("Evidence")
		if result := job.Wait(); result.Status != 0 || !result.Evidence.Complete {
			t.Errorf("status %d, evidence %+v", result.Status, result.Evidence)
		}
	})
}
