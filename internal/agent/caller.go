package agent

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"

	"github.com/brood/brood/internal/agent/store"
	"github.com/brood/brood/internal/agentapi"
	"github.com/brood/brood/internal/docker"
	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/track/event"
	"github.com/brood/brood/procfs"
)

const rootUID = 0

// caller is the process that sent a request. Its PIDs and its UID are those of the agent's namespaces.
type caller struct {
	viewer
	id        process.ID
	parentPID int
	// depth is how many PID namespaces it is below the agent's.
	depth  int
	tenant tenant
	// namespaceName is what jobs call its PID namespace. It is empty for the agent's own.
	namespaceName string
}

func (c *caller) owner() store.Owner { return store.Owner{UID: c.uid, Namespace: c.namespaceName} }

// ownPID returns the agent's PID. It fails unless /proc belongs to the agent's PID namespace,
// because a PID must mean the same process in /proc, in socket credentials and to pidfd_open.
func ownPID() (int, error) {
	self, err := process.FindSelf()
	if err != nil || self.Depth > 0 {
		const advice = "the agent needs the /proc of its own PID namespace; mount one, as unshare --mount-proc does"
		return 0, errors.Join(errors.New(advice), err)
	}
	return self.PID, nil
}

// authenticate checks that the agent serves the peer, and that it is still the process and the user that connected.
func (a *agent) authenticate(p peer) (parentPID int, err error) {
	if p.refusal != nil {
		return 0, p.refusal
	}
	if a.onlyPID != 0 && p.id.PID != a.onlyPID {
		return 0, refuse(agentapi.Forbidden, "this agent is private to one `brood run --sudo`")
	}
	stat, status, err := process.Inspect(p.id.Member())
	if err != nil || status.EUID != p.uid && status.UID != p.uid {
		return 0, errPeerGone
	}
	return stat.PPID, nil
}

// identify authenticates the peer, and reads the namespaces that decide what it may see.
func (a *agent) identify(p peer) (c caller, err error) {
	c = caller{viewer: viewer{uid: p.uid}, id: p.id, depth: p.depth, tenant: p.tenant}
	if c.parentPID, err = a.authenticate(p); err != nil {
		return c, err
	}
	if c.Offset, err = process.Read(p.id, bootOffset); err != nil {
		return c, refuse(agentapi.OtherNamespace, "the agent cannot tell the caller's start times: %v", err)
	}
	if p.depth == 0 {
		return c, nil
	}
	tracked, err := a.engine.Lookup(event.ID{}, p.id.PID)
	c.Namespace = tracked.Nesting.Namespace()
	if err != nil || process.IDFromEvent(tracked.ID) != p.id || c.Namespace == (event.ID{}) {
		return c, refuse(agentapi.Unavailable,
			"the agent has not seen the caller's birth, and so does not know its container; try again")
	}
	if c.Users, err = process.Read(p.id, process.Dir.Users); err != nil {
		return c, errNoNamespaces(err)
	}
	c.namespaceName = a.nameNamespace(tracked.Nesting)
	return c, nil
}

// bootOffset returns how far a process's boot clock is ahead of the agent's. If the process's
// time namespace cannot be read it returns 0, since that is nearly always the agent's own.
func bootOffset(dir process.Dir) (event.Time, error) {
	ours, ourErr := os.Readlink("/proc/self/ns/time")
	if theirs, err := dir.Link("ns/time"); ourErr != nil || err != nil || ours == theirs {
		return 0, nil
	}
	own, ownErr := process.ReadPID(os.Getpid(), process.Dir.BootOffset)
	offset, err := dir.BootOffset()
	return offset - own, errors.Join(ownErr, err)
}

// nameNamespace returns a name for a PID namespace that survives a restart of the agent, and reveals
// nothing about the host. The name of a namespace inside a container begins with the container's name.
func (a *agent) nameNamespace(n *event.Nesting) string {
	digest := func(init event.ID) []byte {
		sum := sha256.Sum256([]byte(a.bootID + init.String()))
		return sum[:8]
	}
	name := fmt.Sprintf("ns-%x", digest(n.Outermost().Init))
	if n.Outer != nil {
		name += fmt.Sprintf("%s%x", store.NestingSeparator, digest(n.Init))
	}
	return name
}

// containerLabel returns the container ID in the caller's cgroup, or else the name of its
// namespace. A caller can forge the ID, so it must not be used to grant access.
func (c *caller) containerLabel() string {
	if c.namespaceName == "" {
		return ""
	}
	groups, _ := process.Read(c.id, process.Dir.Cgroups) // On an error, the namespace's name is used.
	for _, group := range groups {
		if id := docker.IDInCgroup(group.Path); id != "" {
			return id
		}
	}
	return c.namespaceName
}

// resolveRoot returns the agent's ID for a process that the caller names by its own PID and start time.
// The error does not reveal whether the process belongs to another user or does not exist.
func (a *agent) resolveRoot(c *caller, root agentapi.Root) (process.ID, error) {
	member := procfs.Member{PID: root.PID, StartTicks: root.StartTicks}
	if !c.IsOwn() {
		p, err := a.engine.Lookup(c.Namespace, root.PID)
		if err != nil || root.StartTicks != nil && *root.StartTicks != process.IDFromEvent(c.ID(p.ID, p.Nesting)).StartTicks {
			return process.ID{}, errNotYours(root.PID)
		}
		member = process.IDFromEvent(p.ID).Member()
	}
	stat, status, err := process.Inspect(member)
	if err != nil || stat.Ended() || !c.isRoot() && status.UID != c.uid {
		return process.ID{}, errNotYours(root.PID)
	}
	return process.IDFromStat(stat), nil
}

func errNotYours(pid int) error {
	return refuse(agentapi.Forbidden, "no such process, or permission denied: "+
		"process %d is not a running process of your user; name one with --pid", pid)
}

// resolveThread returns the agent's ID for one of the caller's threads.
func (c *caller) resolveThread(number int) (int, error) {
	thread, err := process.Read(c.id, func(dir process.Dir) (int, error) {
		if status, err := dir.Status(); err != nil || !c.isRoot() && status.UID != c.uid {
			return 0, errPeerGone
		}
		return dir.Thread(number, c.depth)
	})
	if err != nil {
		return 0, refuse(agentapi.Forbidden,
			"thread %d is not one of the calling process, or your real and effective users differ", number)
	}
	return thread, nil
}
