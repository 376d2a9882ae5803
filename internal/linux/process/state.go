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

// The states.
const (
	// Unknown is a process that /proc hides or refuses, and that may be alive.
	Unknown State = iota
	Alive
	// Gone is a process that has certainly ended. It may still be a zombie.
	Gone
)

// Look returns the state of the process, and its stat for as long as /proc has
// one: a zombie is Gone and has a stat.
func (id ID) Look() (State, *procfs.Stat) {
	stat, err := procfs.Default().Stat(id.PID)
	switch {
	case err != nil && hasEndedUnread(id.PID, err):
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

// MayRun reports whether the process is alive, or cannot be shown not to be.
func (id ID) MayRun() bool {
	state, _ := id.Look()
	return state != Gone
}

var hasOurPIDs = sync.OnceValue(HasOurPIDs)

// hasEndedUnread is for a process whose stat could not be read. Under hidepid a
// live process is missing from /proc too, so the kernel is asked directly.
func hasEndedUnread(pid int, statErr error) bool {
	if !hasOurPIDs() {
		// The kernel cannot be asked, but a /proc that shows its init hides nothing.
		_, initErr := procfs.Default().Stat(1)
		return errors.Is(statErr, procfs.ErrGone) && initErr == nil
	}
	if _, err := unix.Getpgid(pid); errors.Is(err, unix.ESRCH) {
		return true
	}
	// Something has the PID, and a pidfd tells whether that is only a zombie.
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
		_, err = Read(id, Dir.Stat) // Only now does the start time prove what the pidfd holds.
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
	for {
		ready, err := unix.Poll([]unix.PollFd{{Fd: int32(pidfd), Events: unix.POLLIN}}, 0)
		if !errors.Is(err, unix.EINTR) {
			return ready > 0
		}
	}
}
