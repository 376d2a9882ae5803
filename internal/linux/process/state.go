package process

import (
	"context"
	"errors"
	"os"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/brood/brood/procfs"
)

// State says whether a process is alive.
type State uint8

const (
	// Unknown is a process that /proc hides or does not let brood read. It may be alive.
	Unknown State = iota
	Alive
	// Gone is a process that has certainly ended. It may still be a zombie.
	Gone
)

// State returns the state of the process, and its stat if /proc still has one.
// A zombie is Gone and has a stat.
func (id ID) State() (State, *procfs.Stat) {
	stat, err := procfs.Default().Stat(id.PID)
	switch {
	case err != nil && confirmEnded(id.PID, err):
		return Gone, nil
	case err != nil:
		return Unknown, nil
	case stat.StartTicks != id.StartTicks:
		return Gone, nil
	case stat.Ended():
		return Gone, &stat
	}
	return Alive, &stat
}

// MayBeAlive reports whether the process is alive, or its state is unknown.
func (id ID) MayBeAlive() bool {
	state, _ := id.State()
	return state != Gone
}

var hasOurPIDs = sync.OnceValue(HasOurPIDs)

// confirmEnded reports whether a process whose stat could not be read has ended.
// Under hidepid a live process is missing from /proc too, so it checks with system calls.
func confirmEnded(pid int, statErr error) bool {
	if !hasOurPIDs() {
		// System calls would take the PID for another process. But a /proc that shows its init hides nothing.
		_, initErr := procfs.Default().Stat(1)
		return errors.Is(statErr, procfs.ErrGone) && initErr == nil
	}
	if _, err := unix.Getpgid(pid); errors.Is(err, unix.ESRCH) {
		return true
	}
	// Some process has the PID. A pidfd shows whether that is only a zombie.
	pidfd, err := unix.PidfdOpen(pid, 0)
	if err != nil {
		return errors.Is(err, unix.ESRCH)
	}
	defer unix.Close(pidfd)
	return HasExited(uintptr(pidfd))
}

// WatchExit returns a channel that is closed if the process ends before ctx
// does. It needs [HasOurPIDs].
func (id ID) WatchExit(ctx context.Context) (<-chan struct{}, error) {
	fd, err := unix.PidfdOpen(id.PID, unix.PIDFD_NONBLOCK)
	if err != nil {
		return nil, err
	}
	pidfd := os.NewFile(uintptr(fd), "pidfd")
	raw, err := pidfd.SyscallConn()
	if err == nil {
		// Checking the start time after the open proves that the pidfd refers to this process.
		_, err = Read(id, Dir.Stat)
	}
	if err != nil {
		_ = pidfd.Close()
		return nil, err
	}
	context.AfterFunc(ctx, func() { _ = pidfd.Close() })
	ended := make(chan struct{})
	go func() {
		if raw.Read(HasExited) == nil {
			close(ended)
		}
	}()
	return ended, nil
}

// HasExited reports whether the process of a pidfd has ended.
func HasExited(pidfd uintptr) bool {
	fds := []unix.PollFd{{Fd: int32(pidfd), Events: unix.POLLIN}}
	ready, _ := retry(func() (int, error) { return unix.Poll(fds, 0) })
	return ready > 0
}

// IsForked reports whether a process has not called exec since its fork.
func IsForked(stat procfs.Stat) bool {
	const pfForkNoExec = 0x40 // PF_FORKNOEXEC
	return stat.Flags&pfForkNoExec != 0
}
