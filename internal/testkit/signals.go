package testkit

import (
	"fmt"
	"os"
	"os/signal"
	"regexp"
	"strconv"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

// A program inherits the signals that its parent ignores or blocks, as under nohup or in the
// background of a script. What a test starts must not depend on how the test was started.
func init() {
	if !testing.Testing() {
		return
	}
	status, err := os.ReadFile("/proc/self/status")
	if err != nil {
		return // A helper may run where there is no /proc.
	}
	// Each thread has its own mask, so only a new start clears them all.
	if len(signalsIn(status, "SigBlk")) > 0 {
		self, err := os.Executable()
		if err == nil && unix.PthreadSigmask(unix.SIG_SETMASK, new(unix.Sigset_t), nil) == nil {
			err = syscall.Exec(self, os.Args, os.Environ())
		}
		panic("cannot restart with no signal blocked: " + fmt.Sprint(err))
	}
	// A signal that is caught has its default action again in a child, and still does not end the test.
	for _, ignored := range signalsIn(status, "SigIgn") {
		signal.Notify(make(chan os.Signal, 1), ignored)
	}
}

// signalsIn returns the standard signals of one mask in /proc/PID/status.
func signalsIn(status []byte, key string) (signals []syscall.Signal) {
	match := regexp.MustCompile(key + `:\s*(\w+)`).FindSubmatch(status)
	mask, _ := strconv.ParseUint(string(match[1]), 16, 64) // The kernel writes 16 digits.
	for sig := syscall.SIGHUP; sig <= syscall.SIGSYS; sig++ {
		if mask&(1<<(sig-1)) != 0 {
			signals = append(signals, sig)
		}
	}
	return signals
}
