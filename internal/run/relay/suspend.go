package relay

import (
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/brood/brood/internal/linux/child"
	"github.com/brood/brood/internal/linux/process"
)

// suspensionSettles is how long a command must stay suspended before brood follows. Tools that freeze a process to
// look at it or to end it continue it sooner.
const suspensionSettles = 50 * time.Millisecond

// FollowSuspensions suspends brood whenever the command is suspended, if a shell with job control waits for brood.
// The shell then shows its prompt, and `fg` continues both. Elsewhere nobody would continue brood, so it keeps running,
// and so do its guards. FollowSuspensions returns when the command has exited. It skips a suspension if isOwn says
// that brood has caused it.
func FollowSuspensions(command int, isOwn func() bool) {
	if !underJobControl() {
		return
	}
	for child.AwaitSuspension(command) {
		time.Sleep(suspensionSettles)
		if sig, suspended := child.TakeSuspension(command); suspended && !isOwn() && underJobControl() {
			suspend(sig)
		}
	}
}

// suspend returns when brood has been continued.
func suspend(sig syscall.Signal) {
	if isIgnored(sig) {
		sig = syscall.SIGSTOP
	}
	raise(sig)
}

// underJobControl reports whether brood has a terminal, and a parent in another process group of the same session.
// An outer brood follows its command too, so then its own parent decides.
func underJobControl() bool {
	self, err := process.ReadPID(os.Getpid(), process.Dir.Stat)
	if err != nil || self.TTY == 0 || !process.HasOurPIDs() {
		return false
	}
	for _, parent := range process.ReadAncestry(self.PPID) {
		if !inOurGroup(parent.PID) {
			// A container's init gives its child a group and the terminal as a shell does, but never continues it.
			return inOurSession(parent.PID) && !process.IsInitName(parent.Name) &&
				!process.IsContainerInitName(parent.Name)
		}
		if parent.Name != self.Name {
			break
		}
	}
	return false
}

func inOurSession(pid int) bool {
	session, err := unix.Getsid(pid)
	own, _ := unix.Getsid(0)
	return err == nil && session == own
}
