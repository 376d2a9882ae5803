package testkit

import (
	"bytes"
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
	cmd := exec.Command(NeedProgram(t, "unshare"), slices.Concat(
		[]string{"--pid", "--fork", "--mount-proc", "--kill-child"}, unshareFlags,
		// With a command left to run, the shell cannot exec the test.
		[]string{"sh", "-c", `"$@"; exit $?`, "init", self}, testFlags(t),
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

// testFlags selects t alone, and times out a little before it, so that the
// stack traces of a hang are relayed.
func testFlags(t *testing.T) []string {
	levels := strings.Split(t.Name(), "/")
	for i, name := range levels {
		levels[i] = "^" + regexp.QuoteMeta(name) + "$"
	}
	flags := []string{"-test.v", "-test.run=" + strings.Join(levels, "/")}
	if deadline, ok := t.Deadline(); ok {
		flags = append(flags, "-test.timeout="+(time.Until(deadline)/10*9).String())
	}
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
