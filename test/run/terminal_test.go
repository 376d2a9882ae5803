package run_test

import (
	"io"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"

	"github.com/brood/brood/internal/testkit/broodtest"
)

// onTerminal makes brood the foreground of a new terminal, which is its input,
// and returns the keyboard.
func onTerminal(t *testing.T, job *broodtest.Job) (keyboard *os.File) {
	t.Helper()
	keyboard, terminal, err := pty.Open()
	must(t, err)
	t.Cleanup(func() {
		_ = terminal.Close()
		_ = keyboard.Close()
	})
	job.Cmd.Stdin = terminal
	job.Cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	return keyboard
}

// onPipe gives brood a pipe as its input, and no terminal.
func onPipe(t *testing.T, job *broodtest.Job) (input *os.File) {
	t.Helper()
	output, input, err := os.Pipe()
	must(t, err)
	t.Cleanup(func() {
		_ = output.Close()
		_ = input.Close()
	})
	job.Cmd.Stdin = output
	job.Cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return input
}

var inputs = map[string]func(*testing.T, *broodtest.Job) *os.File{"terminal": onTerminal, "pipe": onPipe}

func send(t *testing.T, to io.Writer, text string) {
	t.Helper()
	_, err := io.WriteString(to, text)
	must(t, err)
}

func TestInputReachesTheCommand(t *testing.T) {
	eachSource(t, func(t *testing.T, source string) {
		for name, attach := range inputs {
			job := broodtest.New(t, from(source), "sh", "-c", `read -r a; echo "<$a>"; read -r b; echo "<$b>"`)
			input := attach(t, job)
			send(t, input, "typed ahead\n")
			awaitOutput(t, job.Start(), "<typed ahead>")
			send(t, input, "an answer\n")
			if result := job.Wait(); result.Status != 0 || result.Stdout != "<typed ahead>\n<an answer>\n" {
				t.Errorf("%s: status %d and output %q", name, result.Status, result.Stdout)
			}
		}
	})
}

func TestOutputIsUntouched(t *testing.T) {
	eachSource(t, func(t *testing.T, source string) {
		result := broodtest.Run(t, from(source), "sh", "-c", `printf 'a\0\377\r\nb'; echo first >&2`)
		if result.Stdout != "a\x00\xff\r\nb" || !strings.HasPrefix(result.Stderr, "first\n") {
			t.Errorf("stdout is %q, and stderr %q", result.Stdout, result.Stderr)
		}
	})
}

func TestColourOnlyOnATerminal(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		terminal bool
		noColour string
		want     bool
	}{{true, "", true}, {true, "1", false}, {false, "", false}} {
		options := from("procfs")
		options.Env = []string{"TERM=xterm", "NO_COLOR=" + c.noColour}
		job := broodtest.New(t, options, "true")
		screen := onTerminal(t, job)
		if c.terminal {
			job.Cmd.Stderr = job.Cmd.Stdin.(*os.File)
		}
		job.Start()
		must(t, job.Cmd.Stdin.(*os.File).Close())
		shown, _ := io.ReadAll(screen) // it ends in EIO, once brood has gone
		summary := string(shown) + job.Wait().Stderr
		wantText(t, summary, "Peak")
		if strings.Contains(summary, "\x1b[") != c.want {
			t.Errorf("%+v: %q", c, summary)
		}
	}
}
