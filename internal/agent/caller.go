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

// caller is who sent a request. All its numbers are the agent's.
type caller struct {
	viewer
	id     process.ID
	parent int
	depth  int
	party  party
	// namespace is the name that jobs have for its PID namespace, and empty for the agent's.
	namespace string
}

func (c *caller) owner() store.Owner { return store.Owner{UID: c.uid, Namespace: c.namespace} }

// ownPID makes sure that /proc, the kernel's credentials and pidfds all mean
// the same process by a number.
func ownPID() (int, error) {
	self, err := process.FindSelf()
	if err != nil || self.Depth > 0 {
		return 0, errors.Join(errors.New("the agent needs the /proc of its own PID namespace; mount one, as unshare --mount-proc does"), err)
	}
	return self.PID, nil
}

// check makes sure that the peer is still the process that connected.
func (a *agent) check(p peer) (parent int, err error) {
	if p.refusal != nil {
		return 0, p.refusal
	}
	if a.client != 0 && p.id.PID != a.client {
		return 0, refuse(agentapi.Forbidden, "this agent is private to one `brood run --sudo`")
	}
	stat, status, err := process.Inspect(p.id.Member())
	if err != nil || status.EUID != p.uid && status.UID != p.uid {
		return 0, errPeerGone
	}
	return stat.PPID, nil
}

// identify also finds out what the peer may see, and by which numbers.
func (a *agent) identify(p peer) (c caller, err error) {
	c = caller{viewer: viewer{uid: p.uid}, id: p.id, depth: p.depth, party: p.party}
	if c.parent, err = a.check(p); err != nil {
		return c, err
	}
	if c.Offset, err = process.Read(p.id, bootOffset); err != nil {
		return c, refuse(agentapi.OtherNamespace, "the agent cannot tell the caller's start times: %v", err)
	}
	if p.depth == 0 {
		return c, nil
	}
	tracked, err := a.engine.Lookup(event.ID{}, p.id.PID)
	if c.Namespace = tracked.Nesting.Namespace(); err != nil || process.IDOf(tracked.ID) != p.id || c.Namespace == (event.ID{}) {
		return c, refuse(agentapi.Unavailable, "the agent has not seen the caller's birth, and so does not know its container; try again")
	}
	if c.Users, err = process.Read(p.id, process.Dir.Users); err != nil {
		return c, errNoNamespaces(err)
	}
	c.namespace = a.nameNamespace(tracked.Nesting)
	return c, nil
}

// bootOffset is 0 where the namespace may not be read, as it is nearly always the agent's.
func bootOffset(dir process.Dir) (event.Time, error) {
	ours, ourErr := os.Readlink("/proc/self/ns/time")
	if theirs, err := dir.Link("ns/time"); ourErr != nil || err != nil || ours == theirs {
		return 0, nil
	}
	own, ownErr := process.ReadPID(os.Getpid(), process.Dir.BootOffset)
	offset, err := dir.BootOffset()
	return offset - own, errors.Join(ownErr, err)
}

// nameNamespace gives a name that lasts through a restart of the agent, and tells nothing of the host.
// That of a namespace inside a container begins with the container's.
func (a *agent) nameNamespace(n *event.Nesting) string {
	digest := func(init event.ID) []byte {
		sum := sha256.Sum256([]byte(a.bootID + init.String()))
		return sum[:8]
	}
	name := fmt.Sprintf("ns-%x", digest(n.Outermost().Init))
	if n.Outer != nil {
		name += fmt.Sprintf("%s%x", store.Inside, digest(n.Init))
	}
	return name
}

// container returns the ID that the caller's cgroup shows, or else its namespace. That is a label, and proves nothing.
func (c *caller) container() string {
	if c.namespace == "" {
		return ""
	}
	groups, _ := process.Read(c.id, process.Dir.Cgroups) // Without them, the namespace stands.
	for _, group := range groups {
		if id := docker.IDInCgroup(group.Path); id != "" {
			return id
		}
	}
	return c.namespace
}

// own binds a process of the caller's, which it names by its own numbers, to its start.
// The refusal is the same whether the process is another's or does not exist.
func (a *agent) own(c *caller, root agentapi.Root) (process.ID, error) {
	member := procfs.Member{PID: root.PID, StartTicks: root.StartTicks}
	if !c.IsOwn() {
		p, err := a.engine.Lookup(c.Namespace, root.PID)
		if err != nil || root.StartTicks != nil && *root.StartTicks != process.IDOf(c.ID(p.ID, p.Nesting)).StartTicks {
			return process.ID{}, errNotYours(root.PID)
		}
		member = process.IDOf(p.ID).Member()
	}
	stat, status, err := process.Inspect(member)
	if err != nil || stat.Ended() || !c.isRoot() && status.UID != c.uid {
		return process.ID{}, errNotYours(root.PID)
	}
	return process.IDIn(stat), nil
}

func errNotYours(pid int) error {
	return refuse(agentapi.Forbidden, "no such process, or permission denied: process %d is not a running process of your user; name one with --pid", pid)
}

// thread returns the agent's number for one of the caller's own threads.
func (c *caller) thread(number int) (int, error) {
	thread, err := process.Read(c.id, func(dir process.Dir) (int, error) {
		if status, err := dir.Status(); err != nil || !c.isRoot() && status.UID != c.uid {
			return 0, errPeerGone
		}
		return dir.Thread(number, c.depth)
	})
	if err != nil {
		return 0, refuse(agentapi.Forbidden, "thread %d is not one of the calling process, or your real and effective users differ", number)
	}
	return thread, nil
}
