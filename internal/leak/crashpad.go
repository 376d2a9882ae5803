package leak

import (
	"errors"
	"slices"
	"time"

	"github.com/brood/brood/internal/classify/browser"
	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/linux/socket"
)

// clientOfHandler finds the process that a detached crashpad handler serves. A nil client with ended false means
// that this process is alive, but outside every tree. readErr is a failure that makes the answer uncertain.
//
// The evidence is tried in this order: the tracked lineage, a PID in the handler's arguments, the handler's socket,
// and a browser's --crashpad-handler-pid. That flag comes last because it is 0 on a kernel without Yama, and never
// names the second handler.
func (h *host) clientOfHandler(handler *proc, groups []*group) (client *proc, ended bool, readErr error) {
	if id := handler.trackedBrowser(); id != nil {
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
		client = h.byPID(peer.Creator)
		if client == nil || client.StartTicks > handler.StartTicks {
			return nil, true, nil
		}
		return client, isRemnant(client), nil
	case err == nil:
		return nil, false, nil
	case !errors.Is(err, socket.ErrNoChannel):
		readErr = err
	}
	for _, b := range h.allBrowsers() {
		// If two browsers name the handler, the one that still has an owner gets it.
		if b.namesHandler(handler) && (client == nil || b.group == nil || !b.group.root.isOrphan()) {
			client = b
		}
	}
	likelyClient := readErr != nil && slices.ContainsFunc(h.allBrowsers(), handler.startedSoonAfter)
	return client, client == nil && !likelyClient, readErr
}

func (p *proc) handler() browser.Handler { return p.family().Handler(p.command()) }

// browserNamedBy returns the live process that has this PID in the handler's PID namespace, or nil.
func (h *host) browserNamedBy(handler *proc, pid int) *proc {
	candidates := []*proc{h.byPID(pid)}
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

// crashClient returns the other end of the socket on which the handler p receives crashes.
func (p *proc) crashClient() (socket.Peer, error) {
	fd := p.handler().ClientFD
	if fd == nil {
		return socket.Peer{}, socket.ErrNoChannel
	}
	return p.readPeer(*fd)
}

// holderAmong returns the browser, handler or remnant root that has a socket open. It prefers one whose browser is
// alive.
func holderAmong(groups []*group, target string) (holder *proc) {
	for _, g := range groups {
		for _, m := range g.members() {
			isHead := m.role == browser.Browser || m.role == browser.Crashpad || m.depth == 0 && m.isBrowserChild()
			if isHead && m.hasOpen(target) {
				holder = m.proc
				if !isRemnant(holder) {
					return holder
				}
			}
		}
	}
	return holder
}

// pidSeenBy returns the PID under which other sees p. It returns 0 unless both have the same user and PID
// namespace.
func (p *proc) pidSeenBy(other *proc) int {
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

// namesHandler reports whether the browser p, a child or a grandchild has the handler's PID in its flags.
func (p *proc) namesHandler(handler *proc) bool {
	pid := handler.pidSeenBy(p)
	hasFlag := func(q *proc) bool { return pid != 0 && p.family().HandlerPID(&q.image().Invocation) == pid }
	return hasFlag(p) || slices.ContainsFunc(p.children, func(child *proc) bool {
		return hasFlag(child) || slices.ContainsFunc(child.children, hasFlag)
	})
}

// startedSoonAfter reports whether the handler p started while the browser b was starting up.
func (p *proc) startedSoonAfter(b *proc) bool {
	const startUp = 10 * time.Second
	return b.StartTicks <= p.StartTicks && process.FromTicks(p.StartTicks-b.StartTicks) < startUp
}
