package leak

import (
	"fmt"
	"slices"

	chromium "github.com/brood/brood/internal/browser"
	procdir "github.com/brood/brood/internal/proc"
	"github.com/brood/brood/internal/socket"
)

// askPipe notes a client at the browser's DevTools pipe.
func (q *inquiry) askPipe(browser *process) {
	peer, err := read(browser, func(dir procdir.Dir) (socket.Peer, error) { return socket.PeerOf(dir, chromium.CommandFD) })
	if err != nil {
		q.doubt(fmt.Errorf("ask the DevTools pipe: %w", err))
		return
	}
	if !peer.Open {
		return
	}
	for _, p := range q.all {
		if peer.Target != "" && !q.isWeighed(p) && p.holds(peer.Target) {
			q.evidence.client = fmt.Sprintf("%s (%d) is attached to the DevTools pipe", p.name(), p.PID)
			return
		}
	}
	// Somebody holds it. Unless that is provably the tree itself, it is a client.
	if !slices.ContainsFunc(q.members, func(at place) bool { return !at.kept && at.writesTo(peer) }) {
		q.evidence.client = "a client is attached to the DevTools pipe"
	}
}

func (q *inquiry) isWeighed(p *process) bool {
	return p.brood == q.root.brood && !slices.ContainsFunc(q.members, func(at place) bool { return at.process == p && at.kept })
}

// writesTo reports whether p holds the client's end of a channel.
func (p *process) writesTo(peer socket.Peer) bool {
	if peer.Target == "" {
		return peer.Creator == p.PID && p.role() == chromium.Driver
	}
	descriptors, _ := p.readDescriptors() // an end that we miss counts as a client's
	for fd, target := range descriptors {
		if target != peer.Target {
			continue
		}
		// Both ends of a pipe have the same name.
		if writable, _ := read(p, func(dir procdir.Dir) (bool, error) { return dir.Writable(fd) }); writable {
			return true
		}
	}
	return false
}
