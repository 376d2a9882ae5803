// Package child waits for brood's own children in ways that package os cannot: without reaping
// them, until they are suspended, and for orphans that brood has adopted as a subreaper.
package child

import (
	"errors"
	"os"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// siginfo is siginfo_t as waitid fills it in on 64-bit Linux.
type siginfo struct {
	_, _, code, _ int32
	pid           int32
	_, status     uint32
}

// Wait waits for a child to end, and returns its PID and status. The options are
// those of waitid. With WNOHANG, the PID is 0 if the child is still running.
func Wait(pid, options int) (int, syscall.WaitStatus, error) { return wait(unix.P_PID, pid, options) }

// WaitAny is like [Wait], for whichever child ends first.
func WaitAny(options int) (int, syscall.WaitStatus, error) { return wait(unix.P_ALL, 0, options) }

func wait(kind, id, options int) (int, syscall.WaitStatus, error) {
	ended, err := waitid(kind, id, options|unix.WEXITED|unix.WALL)
	const exited = 1 // CLD_EXITED
	if ended.code == exited {
		ended.status <<= 8
	}
	return int(ended.pid), syscall.WaitStatus(ended.status), err
}

// CollectClone waits for a child whose exit signal is not SIGCHLD. An ordinary child that has reused the PID is left
// alone.
func CollectClone(pid int) error {
	_, err := waitid(unix.P_PID, pid, unix.WEXITED|unix.WCLONE)
	return err
}

// AwaitSuspension waits until a child is suspended. It returns false if the child has ended.
func AwaitSuspension(pid int) bool {
	const stopped = 5 // CLD_STOPPED
	changed, _ := waitid(unix.P_PID, pid, unix.WSTOPPED|unix.WEXITED|unix.WNOWAIT)
	return changed.code == stopped
}

// TakeSuspension returns the signal by which a child is suspended now. It reports each suspension once.
func TakeSuspension(pid int) (sig syscall.Signal, suspended bool) {
	changed, _ := waitid(unix.P_PID, pid, unix.WSTOPPED|unix.WNOHANG)
	return syscall.Signal(changed.status), changed.pid != 0
}

// UsedCPU returns the CPU time of a child that has ended, with that of the descendants that were waited for. It does
// not reap the child, and returns 0 for any other process.
func UsedCPU(pid int) time.Duration {
	var usage unix.Rusage
	_, _ = waitWithUsage(unix.P_PID, pid, unix.WEXITED|unix.WALL|unix.WNOHANG|unix.WNOWAIT, &usage)
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

func waitid(kind, id, options int) (siginfo, error) { return waitWithUsage(kind, id, options, nil) }

func waitWithUsage(kind, id, options int, usage *unix.Rusage) (siginfo, error) {
	var raw unix.Siginfo
	var err error = unix.EINTR
	for errors.Is(err, unix.EINTR) {
		err = unix.Waitid(kind, id, &raw, options, usage)
	}
	if err != nil {
		return siginfo{}, os.NewSyscallError("waitid", err)
	}
	return *(*siginfo)(unsafe.Pointer(&raw)), nil
}

// SetSubreaper sets whether the orphans among brood's descendants become its children.
func SetSubreaper(on bool) error {
	var flag uintptr
	if on {
		flag = 1
	}
	return unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, flag, 0, 0, 0)
}

// IsSubreaper reports whether brood is a subreaper. The setting survives exec, so brood may start as one.
func IsSubreaper() bool {
	var flag int32
	_, _, _ = unix.Syscall(unix.SYS_PRCTL, unix.PR_GET_CHILD_SUBREAPER, uintptr(unsafe.Pointer(&flag)), 0)
	return flag != 0
}

// ShellStatus converts a wait status to a shell's $?: the exit code, or 128 plus the signal.
func ShellStatus(status syscall.WaitStatus) int {
	if status.Signaled() {
		return 128 + int(status.Signal())
	}
	return status.ExitStatus()
}
