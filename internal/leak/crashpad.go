package leak

import (
	"errors"
	"slices"
	"time"

	chromium "github.com/brood/brood/internal/browser"
	procdir "github.com/brood/brood/internal/proc"
	"github.com/brood/brood/internal/socket"
)

// clientOfHandler finds the process that a detached crashpad handler serves. If
// that has not ended and client is nil, it is alive outside every tree.
//
// Lineage decides first, then the handler's socket, then --crashpad-handler-pid.
// The flag alone is not enough: it is 0 on a kernel without Yama, and never
// names the second handler.
func (t *table) clientOfHandler(handler *process, broods []*brood) (client *process, ended bool, fault error) {
	if handler.origin != nil && handler.origin.Browser != nil {
		client = t.live(handler.origin.Browser)
		return client, client == nil, nil
	}
	peer, err := handler.crashClient()
	switch {
	case err == nil && !peer.Open:
		return nil, true, nil
	case err == nil && peer.Target != "":
		client = holderAmong(broods, peer.Target)
		return client, client != nil && isRemnant(client), nil
	case err == nil && peer.Creator != 0:
		if client = t.byPID[peer.Creator]; client == nil || client.StartTicks > handler.StartTicks {
			return nil, true, nil
		}
		return client, isRemnant(client), nil
	case err == nil:
		return nil, false, nil
	case !errors.Is(err, socket.ErrNoChannel):
		fault = err
	}
	for _, browser := range t.allBrowsers() {
		// Of two claims, that of a browser with an owner counts.
		if browser.names(handler) && (client == nil || browser.brood == nil || !t.isOrphan(browser.brood.root)) {
			client = browser
		}
	}
	likelyClient := fault != nil && slices.ContainsFunc(t.allBrowsers(), handler.startedWith)
	return client, client == nil && !likelyClient, fault
}

func (p *process) crashClient() (socket.Peer, error) {
	fd, ok := p.program().command.CrashClientFD()
	if !ok {
		return socket.Peer{}, socket.ErrNoChannel
	}
	return read(p, func(dir procdir.Dir) (socket.Peer, error) { return socket.PeerOf(dir, fd) })
}

// holderAmong finds the process of Chromium's that holds a socket, and prefers
// one whose browser lives.
func holderAmong(broods []*brood, target string) (holder *process) {
	for _, b := range broods {
		for _, at := range b.places() {
			heads := at.isBrowser() || at.role() == chromium.Crashpad || at.depth == 0 && at.isTyped()
			if heads && at.holds(target) {
				if holder = at.process; !isRemnant(holder) {
					return holder
				}
			}
		}
	}
	return holder
}

// isRemnant reports whether p is in a tree whose browser has ended.
func isRemnant(p *process) bool {
	return p.brood != nil && (p.brood.root.isTyped() || p.brood.root.role() == chromium.Crashpad)
}

// names reports whether a browser or one of its children has the handler's PID
// in --crashpad-handler-pid. That is a PID of the browser's own namespace.
func (p *process) names(handler *process) bool {
	own, ownErr := p.readStatus()
	its, itsErr := handler.readStatus()
	if ownErr != nil || itsErr != nil || own.UID != its.UID || len(own.NSPIDs) != len(its.NSPIDs) {
		return false
	}
	pid := handler.PID
	if nested := its.NSPIDs; len(nested) > 1 {
		ownSpace, ownErr := p.readLink("ns/pid")
		itsSpace, itsErr := handler.readLink("ns/pid")
		if ownErr != nil || itsErr != nil || ownSpace != itsSpace {
			return false
		}
		pid = nested[len(nested)-1]
	}
	hasFlag := func(q *process) bool { return q.program().command.CrashpadPID() == pid }
	return hasFlag(p) || slices.ContainsFunc(p.children, func(child *process) bool {
		return hasFlag(child) || slices.ContainsFunc(child.children, hasFlag)
	})
}

// startedWith reports whether the handler p began as this browser's would have.
func (p *process) startedWith(browser *process) bool {
	const startUp = 10 * time.Second
	return browser.StartTicks <= p.StartTicks && fromTicks(p.StartTicks-browser.StartTicks) < startUp
}
