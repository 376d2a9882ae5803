package agent

import (
	"context"
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"

	"github.com/brood/brood/internal/agentapi"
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
	self, err := procfs.Default().Self()
	if err == nil {
		var status procfs.Status
		if _, status, err = inspect(procfs.Member{PID: self}); err == nil && len(status.NSPIDs) <= 1 {
			return self, nil
		}
	}
	return 0, errors.Join(errors.New("the agent needs the /proc of its own PID namespace; mount one, as unshare --mount-proc does"), err)
}

func inspect(member procfs.Member) (procfs.Stat, procfs.Status, error) {
	process, err := procfs.Default().Open(member)
	if err != nil {
		return procfs.Stat{}, procfs.Status{}, err
	}
	defer process.Close()
	stat, statErr := process.Stat()
	status, err := process.Status()
	return stat, status, errors.Join(statErr, err)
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
	stat, status, err := inspect(procfs.Member{PID: c.pid})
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
func (c caller) own(member procfs.Member) (procfs.Member, error) {
	stat, status, err := inspect(member)
	if err != nil || stat.Ended() || c.uid != rootUID && status.UID != c.uid {
		return member, errNotYours(member.PID)
	}
	return procfs.Member{PID: member.PID, StartTicks: &stat.StartTicks}, nil
}

func errNotYours(pid int) error {
	return refuse(agentapi.Forbidden, "no such process, or permission denied: process %d is not a running process of your user; name one with --pid", pid)
}

// launcher returns the calling process, if the thread is one of its own.
func (c caller) launcher(thread int) (procfs.Member, error) {
	notYours := refuse(agentapi.Forbidden, "thread %d is not one of the calling process, or your real and effective users differ", thread)
	process, err := procfs.Default().Open(procfs.Member{PID: c.pid})
	if err != nil {
		return procfs.Member{}, notYours
	}
	defer process.Close()
	stat, statErr := process.Stat()
	status, err := process.Status()
	if errors.Join(statErr, err, unix.Faccessat(int(process.Fd()), fmt.Sprintf("task/%d", thread), unix.F_OK, 0)) != nil ||
		c.uid != rootUID && status.UID != c.uid {
		return procfs.Member{}, notYours
	}
	return procfs.Member{PID: c.pid, StartTicks: &stat.StartTicks}, nil
}

// watchExit returns a channel that is closed if the process ends before ctx does.
func watchExit(ctx context.Context, member procfs.Member) (<-chan struct{}, error) {
	fd, err := unix.PidfdOpen(member.PID, unix.PIDFD_NONBLOCK)
	if err != nil {
		return nil, err
	}
	pidfd := os.NewFile(uintptr(fd), "pidfd")
	raw, err := pidfd.SyscallConn()
	if err == nil {
		_, _, err = inspect(member) // only now does its start prove what the pidfd holds
	}
	if err != nil {
		_ = pidfd.Close()
		return nil, err
	}
	context.AfterFunc(ctx, func() { _ = pidfd.Close() })
	ended := make(chan struct{})
	go func() {
		if raw.Read(isReadable) == nil {
			close(ended)
		}
	}()
	return ended, nil
}

func isReadable(fd uintptr) bool {
	for {
		ready, err := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, 0)
		if !errors.Is(err, unix.EINTR) {
			return ready > 0
		}
	}
}
