package run_test

import (
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/brood/brood/internal/testkit"
	"github.com/brood/brood/internal/testkit/broodtest"
)

const asking = "asking for the stacks of"

// block hangs, with a handler for "quit", for "all" signals, or for none.
func block(args []string) error {
	signals := make(chan os.Signal, 16)
	switch args[0] {
	case "quit":
		signal.Notify(signals, syscall.SIGQUIT)
	case "all":
		signal.Notify(signals)
	}
	for fmt.Println("blocked"); ; {
		select {
		case sig := <-signals:
			if fmt.Println("handled", sig); sig == syscall.SIGTERM {
				return nil
			}
		case <-time.After(time.Hour):
		}
	}
}

// blockedTestBinary returns the command line of a Go test binary that calls block.
func blockedTestBinary(t *testing.T, handler string) string {
	t.Helper()
	command := broodtest.Helper(t, "block", handler)
	command[0] = broodtest.Copy(t, command[0], "ledger.test")
	return strings.Join(command, " ")
}

func wantNoText(t *testing.T, output string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(output, part) {
			t.Errorf("%q should not be in:\n%s", part, output)
		}
	}
}

func TestAGoTestBinaryPrintsItsStacksAndItsScriptGoesNoFurther(t *testing.T) {
	eachSource(t, func(t *testing.T, source string) {
		script := blockedTestBinary(t, "none") + "; echo next step"
		result := broodtest.TimeOut(t, from(source), broodtest.Prints("blocked"), "sh", "-c", script)
		wantText(t, result.Stderr, asking, "which then exits", "SIGQUIT: quit", "stacks_test.go:")
		wantNoText(t, result.Stdout, "next step")
		if result.DeathCount() > 0 || result.Failure != nil || result.Totals.Leaked > 0 {
			t.Errorf("the asking has left a death, a failure or a leak:\n%s", result.Stderr)
		}
	})
}

func TestAnAbortAfterTheStacksIsNoDeath(t *testing.T) {
	t.Parallel()
	testkit.NeedRoot(t)
	script := "ulimit -c 0; GOTRACEBACK=crash exec " + blockedTestBinary(t, "none")
	result := broodtest.TimeOut(t, from("bpf"), broodtest.Prints("blocked"), "sh", "-c", script)
	if *result.Job.Status != 128+int(syscall.SIGABRT) || result.DeathCount() > 0 || result.Failure != nil {
		t.Errorf("status %d, and %d deaths:\n%s", *result.Job.Status, result.DeathCount(), result.Stderr)
	}
}

func TestAGoTestsOwnHandlerIsNotSetOff(t *testing.T) {
	t.Parallel()
	for handler, hasStacks := range map[string]bool{"quit": true, "all": false} {
		t.Run(handler, func(t *testing.T) {
			t.Parallel()
			result := broodtest.TimeOut(t, from("procfs"), broodtest.Prints("blocked"),
				strings.Fields(blockedTestBinary(t, handler))...)
			wantNoText(t, result.Stdout, "handled quit", "handled trace")
			if strings.Contains(result.Stderr, "stacks_test.go:") != hasStacks {
				t.Errorf("want stacks: %v\n%s", hasStacks, result.Stderr)
			}
		})
	}
}

func TestOtherProcessesAreNotAsked(t *testing.T) {
	t.Parallel()
	lookAlike := broodtest.Copy(t, testkit.NeedProgram(t, "bash"), "shell.test")
	goProgram := broodtest.Copy(t, testkit.Brood(t), "brood.test")
	for name, script := range map[string]string{
		"a shell's trap":     "exec " + lookAlike + ` -c 'trap "echo handled" QUIT; echo blocked; sleep 600 & wait' -test.v`,
		"another Go program": "exec " + goProgram + ` run --source procfs -q -- sh -c 'echo blocked; exec sleep 600'`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			result := broodtest.TimeOut(t, from("procfs"), broodtest.Prints("blocked"), "sh", "-c", script)
			wantNoText(t, result.Stdout+result.Stderr, asking, "handled")
		})
	}
}

func TestAKeptProcessIsNotAsked(t *testing.T) {
	t.Parallel()
	result := broodtest.TimeOut(t, from("procfs", "--keep", "ledger.test"), broodtest.Prints("blocked"),
		"sh", "-c", blockedTestBinary(t, "none")+"; :")
	wantNoText(t, result.Stderr, asking)
	kept := result.Processes[len(result.Processes)-1]
	if !kept.Kept || !stillRuns(t, kept.ID) {
		t.Fatalf("%s was not spared", kept.TitleWithPID())
	}
	must(t, syscall.Kill(kept.PID, syscall.SIGKILL))
}

func TestAJVMPrintsItsStacksUnlessThatWouldKillIt(t *testing.T) {
	t.Parallel()
	keytool := testkit.NeedProgram(t, "keytool")
	// keytool is a JVM that waits for a password, and needs no compiler.
	script := `mkfifo input; exec "$0" "$1" -genkeypair -keyalg EC -keystore new <>input`
	prompts := func(j *broodtest.Job) bool { return strings.Contains(j.Stderr(), "password") }
	for flag, hasStacks := range map[string]bool{"-J-Xint": true, "-J-Xrs": false} {
		t.Run(flag, func(t *testing.T) {
			t.Parallel()
			result := broodtest.TimeOut(t, from("procfs"), prompts, "sh", "-c", script, keytool, flag)
			isAsked := strings.Contains(result.Stderr, asking)
			if isAsked != hasStacks || strings.Contains(result.Stdout, "keytool.Main.main") != hasStacks {
				t.Errorf("want stacks: %v\n%s\n%s", hasStacks, result.Stdout, result.Stderr)
			}
			if status := *result.Job.Status; status != 128+int(syscall.SIGTERM) {
				t.Errorf("the JVM ended with status %d", status)
			}
		})
	}
}
