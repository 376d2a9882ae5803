package leak

import (
	"errors"
	"slices"
	"time"

	"github.com/brood/brood/internal/classify/browser"
	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/linux/socket"
)

// clientOfHandler finds the process that a detached crashpad handler serves. If
// that has not ended and client is nil, it is alive outside every tree.
//
// Lineage decides first, then a PID in the handler's arguments, then its socket, then
// --crashpad-handler-pid. The flag alone is not enough: it is 0 on a kernel without
// Yama, and never names the second handler.
func (h *host) clientOfHandler(handler *node, groups []*group) (client *node, ended bool, fault error) {
	if id := handler.knownBrowser(); id != nil {
		client = h.find(*id)
		return client, client == nil, nil
	}
	if pid := handler.handler().BrowserPID; pid != 0 {
		client = h.browserNamedBy(handler, pid)
		return client, client == nil, nil
	}
	peer, err := handler.crashClient()
	switch {
	case err == nil && !peer.Open:
		return nil, true, nil
	case err == nil && peer.Target != "":
		client = holderAmong(groups, peer.Target)
		return client, client != nil && isRemnant(client), nil
	case err == nil && peer.Creator != 0:
		if client = h.byPID(peer.Creator); client == nil || client.StartTicks > handler.StartTicks {
			return nil, true, nil
		}
		return client, isRemnant(client), nil
	case err == nil:
		return nil, false, nil
	case !errors.Is(err, socket.ErrNoChannel):
		fault = err
	}
	for _, b := range h.allBrowsers() {
		// If two browsers name the handler, the one that still has an owner gets it.
		if b.namesHandler(handler) && (client == nil || b.group == nil || !b.group.root.isOrphan()) {
			client = b
		}
	}
	likelyClient := fault != nil && slices.ContainsFunc(h.allBrowsers(), handler.startedWith)
	return client, client == nil && !likelyClient, fault
}

func (p *node) handler() browser.Handler { return p.family().Handler(p.command()) }

// browserNamedBy returns the live process that has a PID in the handler's namespace.
func (h *host) browserNamedBy(handler *node, pid int) *node {
	candidates := []*node{h.byPID(pid)}
	if status, _ := handler.readStatus(); len(status.NSPIDs) > 1 {
		candidates = h.allBrowsers()
	}
	for _, b := range candidates {
		if b != nil && b.StartTicks <= handler.StartTicks && b.pidSeenBy(handler) == pid {
			return b
		}
	}
	return nil
}

func (p *node) crashClient() (socket.Peer, error) {
	fd := p.handler().ClientFD
	if fd == nil {
		return socket.Peer{}, socket.ErrNoChannel
	}
	return p.readPeer(*fd)
}

// holderAmong finds the browser's process that holds a socket, and prefers
// one whose browser lives.
func holderAmong(groups []*group, target string) (holder *node) {
	for _, g := range groups {
		for _, m := range g.members() {
			isHead := m.role == browser.Browser || m.role == browser.Crashpad || m.depth == 0 && m.isTyped()
			if isHead && m.holds(target) {
				if holder = m.node; !isRemnant(holder) {
					return holder
				}
			}
		}
	}
	return holder
}

// pidSeenBy returns the PID by which a process of the same user and PID namespace
// knows p. It is 0 for any other.
func (p *node) pidSeenBy(other *node) int {
	own, ownErr := p.readStatus()
	its, itsErr := other.readStatus()
	if ownErr != nil || itsErr != nil || own.UID != its.UID || len(own.NSPIDs) != len(its.NSPIDs) {
		return 0
	}
	if len(own.NSPIDs) <= 1 {
		return p.PID
	}
	ownSpace, ownErr := p.readLink("ns/pid")
	itsSpace, itsErr := other.readLink("ns/pid")
	if ownErr != nil || itsErr != nil || ownSpace != itsSpace {
		return 0
	}
	return own.NSPIDs[len(own.NSPIDs)-1]
}

// namesHandler reports whether a browser or one of its children has the handler's PID in its flags.
func (p *node) namesHandler(handler *node) bool {
	pid := handler.pidSeenBy(p)
	hasFlag := func(q *node) bool { return pid != 0 && p.family().HandlerPID(&q.image().Invocation) == pid }
	return hasFlag(p) || slices.ContainsFunc(p.children, func(child *node) bool {
		return hasFlag(child) || slices.ContainsFunc(child.children, hasFlag)
	})
}

// startedWith reports whether the handler p began as this browser's would have.
func (p *node) startedWith(b *node) bool {
	const startUp = 10 * time.Second
	return b.StartTicks <= p.StartTicks && process.FromTicks(p.StartTicks-b.StartTicks) < startUp
}
