package leak

import (
	"fmt"
	"slices"

	"github.com/brood/brood/internal/classify/browser"
	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/linux/socket"
)

// checkPipe records a client on the pipe from which a browser reads commands.
func (r *treeReader) checkPipe(server *proc) {
	peer, err := server.readPeer(browser.CommandFD)
	if err != nil {
		r.recordError(fmt.Errorf("ask the %s pipe: %w", server.family().Protocol(), err))
		return
	}
	if !peer.Open {
		return
	}
	for _, p := range r.all {
		if peer.Target != "" && !r.wouldTerminate(p) && p.hasOpen(peer.Target) {
			r.facts.client = &client{pipeHolder: p, family: server.family()}
			return
		}
	}
	// Some process has the other end open. It counts as a client unless it is provably a member of the tree.
	if !slices.ContainsFunc(r.members, func(m *member) bool { return !m.kept && m.writesTo(peer) }) {
		r.facts.client = &client{family: server.family()}
	}
}

// wouldTerminate reports whether p is a member that is not kept.
func (r *treeReader) wouldTerminate(p *proc) bool {
	isKept := func(m *member) bool { return m.proc == p && m.kept }
	return p.group == r.root.group && !slices.ContainsFunc(r.members, isKept)
}

// writesTo reports whether p has the client's end of a pipe or socket open.
func (p *proc) writesTo(peer socket.Peer) bool {
	if peer.Target == "" {
		return peer.Creator == p.PID && p.isDriver()
	}
	descriptors, _ := p.readDescriptors() // An end that is missed here counts as a client's.
	for fd, target := range descriptors {
		if target != peer.Target {
			continue
		}
		// Both ends of a pipe have the same target, so the access mode decides.
		writable, _ := process.Read(p.ID(), func(dir process.Dir) (bool, error) { return dir.Writable(fd) })
		if writable {
			return true
		}
	}
	return false
}
