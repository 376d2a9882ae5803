package agent

import (
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"

	"github.com/brood/brood/internal/agentapi"
	"github.com/brood/brood/internal/proc"
	"github.com/brood/brood/procfs"
)

const rootUID = 0

// caller is who sent a request. Only uid is proof: the PID may have passed to
// another process since, so whatever is done with it checks its real user again.
type caller struct {
	uid         uint32
	pid, parent int
}

// ownPID makes sure that /proc, the kernel's credentials and pidfds all mean
// the same process by a number.
func ownPID() (int, error) {
	self, err := proc.FindSelf()
	if err != nil || self.Depth > 0 {
		return 0, errors.Join(errors.New("the agent needs the /proc of its own PID namespace; mount one, as unshare --mount-proc does"), err)
	}
	return self.PID, nil
}

func (a *agent) identify(peer unix.Ucred) (caller, error) {
	c := caller{uid: peer.Uid, pid: int(peer.Pid)}
	if a.client != 0 && c.pid != a.client {
		return c, refuse(agentapi.Forbidden, "this agent is private to one `brood run --sudo`")
	}
	otherPIDs := refuse(agentapi.OtherNamespace,
		"the agent refuses a caller in another PID namespace, where PIDs mean other processes; run brood outside the container, or an agent inside it")
	if c.pid == 0 {
		return c, otherPIDs
	}
	stat, status, err := proc.Inspect(procfs.Member{PID: c.pid})
	c.parent = stat.PPID
	switch {
	case err != nil || status.EUID != c.uid && status.UID != c.uid:
		return c, refuse(agentapi.Forbidden, "the process that connected has ended, or changed its user; connect again")
	case len(status.NSPIDs) > 1:
		return c, otherPIDs
	case inOtherTimeNamespace(c.pid):
		return c, refuse(agentapi.OtherNamespace,
			"the agent refuses a caller in another time namespace, where start times differ; run both in the same one")
	}
	return c, nil
}

// inOtherTimeNamespace is false where that cannot be read, as on a kernel that has none.
func inOtherTimeNamespace(pid int) bool {
	ours, ourErr := os.Readlink("/proc/self/ns/time")
	theirs, err := os.Readlink(fmt.Sprintf("/proc/%d/ns/time", pid))
	return ourErr == nil && err == nil && ours != theirs
}

// own binds a process of the caller's to its start. The refusal is the same
// whether the process is another's or does not exist.
func (c caller) own(member procfs.Member) (proc.ID, error) {
	stat, status, err := proc.Inspect(member)
	if err != nil || stat.Ended() || c.uid != rootUID && status.UID != c.uid {
		return proc.ID{}, errNotYours(member.PID)
	}
	return proc.IDIn(stat), nil
}

func errNotYours(pid int) error {
	return refuse(agentapi.Forbidden, "no such process, or permission denied: process %d is not a running process of your user; name one with --pid", pid)
}

// launcher returns the calling process, if the thread is one of its own.
func (c caller) launcher(thread int) (proc.ID, error) {
	id, err := c.own(procfs.Member{PID: c.pid})
	if err == nil {
		err = proc.With(id, func(dir proc.Dir) error {
			return unix.Faccessat(int(dir.Fd()), fmt.Sprintf("task/%d", thread), unix.F_OK, 0)
		})
	}
	if err != nil {
		return id, refuse(agentapi.Forbidden, "thread %d is not one of the calling process, or your real and effective users differ", thread)
	}
	return id, nil
}
