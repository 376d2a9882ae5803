package kernel

import (
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/brood/brood/internal/testkit"
	"github.com/brood/brood/internal/testkit/broodtest"
)

func asPlainUser(options broodtest.Options, capabilities ...uintptr) broodtest.Options {
	options.UID, options.Capabilities = testkit.PlainUser, capabilities
	return options
}

func TestBPFWithTwoCapabilities(t *testing.T) {
	wantCreation(start(t, asPlainUser(withBPF(), unix.CAP_BPF, unix.CAP_PERFMON), "creation").finish())
}

func TestChildThatChangesItsUser(t *testing.T) {
	o := runScenario(t, "become", strconv.Itoa(testkit.PlainUser))
	o.wantExact()
	o.wantMemory()
}

// brood may not look into this child through /proc.
func TestSetuidProgram(t *testing.T) {
	// Only brood's user can reach the program.
	dir := testkit.UserTempDir(t, testkit.PlainUser)
	check(t, os.Chmod(dir, 0o700))
	program := copyScenario(t, filepath.Join(dir, "setuid"))
	check(t, os.Chown(program, testkit.OtherUser, testkit.OtherUser))
	check(t, os.Chmod(program, 0o755|fs.ModeSetuid))

	o := start(t, asPlainUser(withBPF(), unix.CAP_BPF, unix.CAP_PERFMON), "run", program).finish()
	child := o.selfReport("child")
	testkit.Need(t, child.EUID == testkit.OtherUser, "setuid programs to work in %s", dir)
	o.wantExact()
	o.wantMemory()
	if got := o.record(child).Executable; got != program {
		t.Errorf("the executable is %q, want %q", got, program)
	}
}

func TestBPFWithoutPrivilegeFailsBeforeTheCommand(t *testing.T) {
	p := start(t, asPlainUser(withBPF()), "creation")
	_ = p.Cmd.Wait() // the status is checked below
	status := p.Cmd.ProcessState.ExitCode()
	if status != 125 || p.Stdout() != "" || !strings.Contains(p.Stderr(), "CAP_BPF") {
		t.Errorf("status %d, want 125, no command run, and a word of CAP_BPF\n%s%s", status, p.Stdout(), p.Stderr())
	}
}
