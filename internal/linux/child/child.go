// Package child waits for brood's own children in the ways that package os cannot:
// without collecting them, and for orphans that brood has inherited.
package child

import (
	"errors"
	"os"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// info is siginfo_t as waitid fills it in on 64-bit Linux.
type info struct {
	_, _, code, _ int32
	pid           int32
	_, status     uint32
}

// Wait waits for a child to end. The options are those of waitid; under WNOHANG
// the PID is 0 if it has not.
func Wait(pid, options int) (int, syscall.WaitStatus, error) { return wait(unix.P_PID, pid, options) }

// WaitAny is Wait for whichever child ends first.
func WaitAny(options int) (int, syscall.WaitStatus, error) { return wait(unix.P_ALL, 0, options) }

func wait(kind, id, options int) (int, syscall.WaitStatus, error) {
	var raw unix.Siginfo
	var err error = unix.EINTR
	for errors.Is(err, unix.EINTR) {
		err = unix.Waitid(kind, id, &raw, options|unix.WEXITED|unix.WALL, nil)
	}
	if err != nil {
		return 0, 0, os.NewSyscallError("waitid", err)
	}
	const exited = 1 // CLD_EXITED
	ended := (*info)(unsafe.Pointer(&raw))
	if ended.code == exited {
		ended.status <<= 8
	}
	return int(ended.pid), syscall.WaitStatus(ended.status), nil
}

// SetSubreaper says whether the orphans among brood's descendants become its children.
func SetSubreaper(on bool) error {
	var flag uintptr
	if on {
		flag = 1
	}
	return unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, flag, 0, 0, 0)
}

// IsSubreaper reports what SetSubreaper set, or what brood was started with.
func IsSubreaper() bool {
	var flag int32
	_, _, _ = unix.Syscall(unix.SYS_PRCTL, unix.PR_GET_CHILD_SUBREAPER, uintptr(unsafe.Pointer(&flag)), 0)
	return flag != 0
}

// ShellStatus returns a wait status as a shell gives it.
func ShellStatus(status syscall.WaitStatus) int {
	if status.Signaled() {
		return 128 + int(status.Signal())
	}
	return status.ExitStatus()
}
