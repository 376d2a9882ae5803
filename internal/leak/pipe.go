package leak

import (
	"fmt"
	"slices"

	"github.com/brood/brood/internal/classify/browser"
	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/linux/socket"
)

// askPipe notes a client at the pipe on which a browser takes commands.
func (r *treeReader) askPipe(server *node) {
	peer, err := server.readPeer(browser.CommandFD)
	if err != nil {
		r.doubt(fmt.Errorf("ask the %s pipe: %w", server.family().Protocol(), err))
		return
	}
	if !peer.Open {
		return
	}
	for _, p := range r.all {
		if peer.Target != "" && !r.wouldEnd(p) && p.holds(peer.Target) {
			r.facts.client = &client{pipeHolder: p, family: server.family()}
			return
		}
	}
	// Somebody holds it. Unless that is provably the tree itself, it is a client.
	if !slices.ContainsFunc(r.members, func(m *member) bool { return !m.kept && m.writesTo(peer) }) {
		r.facts.client = &client{family: server.family()}
	}
}

// wouldEnd reports whether p is a member that is not kept.
func (r *treeReader) wouldEnd(p *node) bool {
	return p.group == r.root.group && !slices.ContainsFunc(r.members, func(m *member) bool { return m.node == p && m.kept })
}

// writesTo reports whether p holds the client's end of a channel.
func (p *node) writesTo(peer socket.Peer) bool {
	if peer.Target == "" {
		return peer.Creator == p.PID && p.isDriver()
	}
	descriptors, _ := p.readDescriptors() // an end that we miss counts as a client's
	for fd, target := range descriptors {
		if target != peer.Target {
			continue
		}
		// Both ends of a pipe have the same name.
		if writable, _ := process.Read(p.ID(), func(dir process.Dir) (bool, error) { return dir.Writable(fd) }); writable {
			return true
		}
	}
	return false
}
