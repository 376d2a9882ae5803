package testkit

import (
	"bytes"
	"context"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

const insideVariable = "BROOD_TEST_IN_NAMESPACE"

// InPIDNamespace runs the calling test or subtest again, alone, in a new PID
// and mount namespace with its own /proc, and takes over that run's output and
// result. It returns true in the inner run only:
//
//	if !testkit.InPIDNamespace(t) {
//		return
//	}
//
// PID 1 there is a shell that collects orphans, and every process ends with the
// test. Further flags go to unshare(1); after "--net", loopback is up. Inside
// such a run, further calls return true at once.
//
// The inner run has a time limit, so no wait in it needs a deadline of its own:
// four minutes, or more under a raised -timeout.
func InPIDNamespace(t *testing.T, unshareFlags ...string) bool {
	t.Helper()
	if os.Getenv(insideVariable) != "" {
		if slices.Contains(unshareFlags, "--net") {
			must(t, loopbackUp())
		}
		return true
	}
	NeedRoot(t)
	self, err := os.Executable()
	must(t, err)
	limit := timeLimit(t)
	// The inner run times out first and prints its stacks, unless it is stopped.
	ctx, cancel := context.WithTimeout(t.Context(), limit+Timeout/6)
	defer cancel()
	cmd := exec.CommandContext(ctx, NeedProgram(t, "unshare"), slices.Concat(
		[]string{"--pid", "--fork", "--mount-proc", "--kill-child"}, unshareFlags,
		// With a command left to run, the shell cannot exec the test.
		[]string{"sh", "-c", `"$@"; exit $?`, "init", self}, testFlags(t, limit),
	)...)
	cmd.Dir = startDir
	cmd.Env = append(cmd.Environ(), insideVariable+"=1")
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}

	runtime.LockOSThread() // Pdeathsig follows the thread
	output, err := cmd.CombinedOutput()
	runtime.UnlockOSThread()

	t.Logf("in a PID namespace:\n%s", output)
	switch {
	case err != nil:
		t.Fatalf("the run in a PID namespace failed: %v", err)
	case bytes.Contains(output, []byte("--- SKIP: "+t.Name()+" (")):
		t.SkipNow()
	case !bytes.Contains(output, []byte("--- PASS: "+t.Name()+" (")):
		t.Fatal("the run in a PID namespace did not reach this test")
	}
	return false
}

// timeLimit ends a test that hangs before the test binary times out, so that
// the other tests still run.
func timeLimit(t *testing.T) time.Duration {
	const usual = 4 * Timeout
	deadline, ok := t.Deadline()
	if !ok {
		return usual
	}
	left := time.Until(deadline)
	return min(max(usual, left/3), left/10*9)
}

// testFlags selects t alone.
func testFlags(t *testing.T, limit time.Duration) []string {
	levels := strings.Split(t.Name(), "/")
	for i, name := range levels {
		levels[i] = "^" + regexp.QuoteMeta(name) + "$"
	}
	flags := []string{"-test.v", "-test.run=" + strings.Join(levels, "/"), "-test.timeout=" + limit.String()}
	if testing.Short() {
		flags = append(flags, "-test.short")
	}
	return flags
}

func loopbackUp() error {
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return os.NewSyscallError("socket", err)
	}
	defer unix.Close(fd)
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP | unix.IFF_LOOPBACK | unix.IFF_RUNNING)
	return os.NewSyscallError("bring loopback up", unix.IoctlIfreq(fd, unix.SIOCSIFFLAGS, request))
}
