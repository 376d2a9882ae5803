package run_test

import (
	"strconv"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/brood/brood/internal/testkit/broodtest"
)

// The Go runtime resets some signals before brood's own code runs. This pins
// the lists in docs/run.md, so that a release of Go cannot change them unseen.
func TestWhichSignalsTheCommandInherits(t *testing.T) {
	t.Parallel()
	options := from("procfs")
	options.Wrapper = []string{"env", "--ignore-signal", "--block-signal"}
	result := broodtest.Run(t, options, "grep", "-E", "^Sig(Blk|Ign):", "/proc/self/status")
	masks := strings.Fields(result.Stdout)
	named := func(hex string, set bool) string {
		mask, err := strconv.ParseUint(hex, 16, 64)
		must(t, err)
		var names []string
		for sig := unix.SIGHUP; sig <= unix.SIGSYS; sig++ {
			if mask>>(sig-1)&1 == 1 == set && sig != unix.SIGKILL && sig != unix.SIGSTOP {
				names = append(names, strings.TrimPrefix(unix.SignalName(sig), "SIG"))
			}
		}
		return strings.Join(names, " ")
	}
	got, want := named(masks[1], false), "HUP INT QUIT ILL TRAP ABRT BUS FPE SEGV TERM STKFLT CHLD URG PROF SYS"
	if got != want {
		t.Errorf("no longer blocked: %s, want %s", got, want)
	}
	if got, want := named(masks[3], true), "HUP INT CONT TSTP TTIN TTOU"; got != want {
		t.Errorf("still ignored: %s, want %s", got, want)
	}
}
