package process

import (
	"fmt"
	"os"
	"path"
	"strconv"

	"github.com/brood/brood/procfs"
)

// Self is brood's own process.
type Self struct {
	// PID is brood's number in /proc.
	PID int
	// Depth is how many PID namespaces brood is below that of /proc. It is above
	// 0 after an unshare that mounted no new /proc, and then the PIDs in /proc
	// are not those that brood's system calls take.
	Depth int
}

// FindSelf finds brood in /proc. It fails if /proc belongs to a PID namespace that brood is not in.
func FindSelf() (Self, error) {
	pid, err := procfs.Default().Self()
	if err != nil {
		return Self{}, fmt.Errorf("find brood in /proc, which must be mounted for its PID namespace: %w", err)
	}
	status, err := ReadPID(pid, Dir.Status)
	return Self{PID: pid, Depth: max(len(status.NSPIDs)-1, 0)}, err
}

// HasOurPIDs reports whether a PID from /proc may be passed to a system call.
func HasOurPIDs() bool {
	self, err := FindSelf()
	return err == nil && self.Depth == 0
}

// SystemPID converts a PID from /proc to the one that brood's system calls take. It returns 0 if there is none.
func (s Self) SystemPID(pid int) int {
	if s.Depth == 0 {
		return pid
	}
	if status, err := ReadPID(pid, Dir.Status); err == nil && len(status.NSPIDs) > s.Depth {
		return status.NSPIDs[s.Depth]
	}
	return 0
}

// CurrentThread returns the caller's thread ID as /proc numbers it. The
// goroutine must be locked to its thread.
func CurrentThread() (int, error) {
	link, err := os.Readlink("/proc/thread-self")
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(path.Base(link))
}
