package run_test

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/testkit"
	"github.com/brood/brood/internal/testkit/broodtest"
)

func TestASuspendedCommandGivesTheShellItsPromptBack(t *testing.T) {
	t.Parallel()
	brood := testkit.Brood(t) + " run --source procfs -- "
	for name, c := range map[string]struct{ prefix, suspend, key, status string }{
		"STOP":         {brood, "kill -STOP $$", "", "147"},
		"TSTP":         {brood, "kill -TSTP $$", "", "148"},
		"an editor":    {brood, "kill -TSTP 0", "", "148"},
		"Ctrl-Z":       {brood, "read -r _", "\x1a", "148"},
		"nested":       {brood + brood, "kill -STOP $$", "", "147"},
		"in its group": {brood + "timeout 1h ", "kill -STOP 0", "", "147"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			shell := broodtest.Job{Cmd: testkit.Command(t, "bash", "--norc", "--noediting", "+o", "history", "-i")}
			shell.Cmd.Dir = testkit.TempDir(t)
			keyboard := onTerminal(t, &shell)
			terminal := shell.Cmd.Stdin.(*os.File)
			shell.Cmd.Stdout, shell.Cmd.Stderr = terminal, terminal
			must(t, shell.Cmd.Start())
			t.Cleanup(func() { _ = shell.Cmd.Wait() })
			await := func(file string) string {
				var content []byte
				testkit.Eventually(t, "the file "+file, func() bool {
					content, _ = os.ReadFile(filepath.Join(shell.Cmd.Dir, file))
					return len(content) > 0
				})
				return strings.TrimSpace(string(content))
			}

			send(t, keyboard, c.prefix+"sh -c 'echo >began; "+c.suspend+"; exit 7' 2>log; echo $? >suspended\n")
			await("began")
			send(t, keyboard, c.key)
			if status := await("suspended"); status != c.status {
				t.Errorf("the suspended job's status is %s, want %s", status, c.status)
			}
			send(t, keyboard, "fg; echo $? >ended\n\n")
			if status := await("ended"); status != "7" {
				t.Errorf("after fg the status is %s\n%s", status, await("log"))
			}
		})
	}
}

func TestWithoutJobControlTheGuardsOutlastASuspension(t *testing.T) {
	t.Parallel()
	for _, script := range []string{"kill -STOP $$", "kill -TSTP 0"} {
		job := broodtest.New(t, from("procfs", "--timeout", "500ms"), "sh", "-c", script)
		job.Cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
		wantStopped(t, job.Start().Wait(), 124, report.StoppedByTimeout)
	}
	job := broodtest.New(t, from("procfs", "--timeout", "500ms"), "sh", "-c", "kill -STOP $$")
	onTerminal(t, job)
	wantStopped(t, job.Start().Wait(), 124, report.StoppedByTimeout)
}
