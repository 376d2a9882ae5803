package leak

import (
	"errors"
	"fmt"
	"io/fs"
	"net/netip"
	"path"
	"slices"

	chromium "github.com/brood/brood/internal/browser"
	procdir "github.com/brood/brood/internal/proc"
	"github.com/brood/brood/internal/socket"
)

// maxActivePortBytes is far above the two short lines that Chromium writes.
const maxActivePortBytes = 4096

// findClients looks for clients outside the tree, at every browser and driver in it.
func (q *inquiry) findClients() {
	q.evidence.mute = isRemnant(q.root)
	for _, at := range q.members {
		switch {
		case at.isBrowser():
			listens := q.askPorts(at.process, "DevTools port", q.devToolsPort(at.process))
			_, hasPort := at.program().command.DevToolsPort()
			hasPipe := at.program().command.DevToolsPipe()
			if hasPipe {
				q.askPipe(at.process)
			}
			hasEndpoint := hasPort && listens || hasPipe
			q.evidence.mute = q.evidence.mute || !hasEndpoint
		case at.role() == chromium.Driver:
			listens := q.askPorts(at.process, "the driver's port", at.program().command.DriverPort())
			q.evidence.mute = q.evidence.mute || !listens && len(q.heads) == 0
		}
	}
}

// devToolsPort returns the port that a browser was given or has published, or 0.
func (q *inquiry) devToolsPort(browser *process) uint16 {
	port, given := browser.program().command.DevToolsPort()
	profile := q.profiles[browser]
	if port != 0 || !given || profile.File == nil {
		return port
	}
	name := path.Join(profile.resolved, chromium.ActivePortFile)
	content, err := read(browser, func(dir procdir.Dir) ([]byte, error) { return dir.ReadInRoot(name, maxActivePortBytes) })
	if err == nil {
		port, err = chromium.ParseActivePort(content)
	}
	// Without the file, the browser's listening sockets still tell.
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		q.doubt(fmt.Errorf("%s: %w", chromium.ActivePortFile, err))
	}
	return port
}

// askPorts notes the clients at the named port, and at every other that the
// server listens on. It reports whether a client would have shown.
func (q *inquiry) askPorts(server *process, what string, named uint16) (answered bool) {
	sockets, err := q.readTCP(server)
	if err == nil {
		_, err = server.readDescriptors()
	}
	if err != nil {
		q.doubt(err)
		return true // the tree is blocked as unreadable, not as busy
	}
	held := q.socketHolders()
	var ports []netip.AddrPort
	for _, s := range sockets {
		if holder := held[s.Inode]; s.State == socket.Listen && holder != nil && (s.Local.Port() == named || server.holds(socketTarget(s.Inode))) {
			ports = append(ports, s.Local)
		}
	}
	answered = len(ports) > 0
	if named != 0 && !slices.ContainsFunc(ports, func(p netip.AddrPort) bool { return p.Port() == named }) {
		ports = append(ports, netip.AddrPortFrom(netip.IPv6Unspecified(), named))
	}
	visit := visitors(sockets, ports, func(inode uint64) bool { return held[inode] != nil })
	if s := visit.attached; s != nil {
		q.evidence.client = fmt.Sprintf("a client at %s is attached to %s %d", s.Remote, what, s.Local.Port())
	}
	if visit.recentPort != 0 && server.role() == chromium.Driver {
		q.evidence.recentClient = fmt.Sprintf("%s %d had a client in the last minute, and such clients reconnect for each command", what, visit.recentPort)
	}
	return answered
}

type visit struct {
	// attached is the server's end of a connection from outside.
	attached *socket.TCP
	// recentPort is a port whose connection was closed within the last minute.
	recentPort uint16
}

// visitors finds connections to ports whose client's end is not our own.
func visitors(sockets []socket.TCP, ports []netip.AddrPort, isOwn func(inode uint64) bool) (v visit) {
	serves := func(addr netip.AddrPort) bool {
		return slices.ContainsFunc(ports, func(p netip.AddrPort) bool {
			return p.Port() == addr.Port() && (p.Addr().IsUnspecified() || p.Addr() == addr.Addr())
		})
	}
	own := map[[2]netip.AddrPort]bool{}
	for _, s := range sockets {
		if isOwn(s.Inode) {
			own[[2]netip.AddrPort{s.Local, s.Remote}] = true
		}
	}
	for i, s := range sockets {
		// Whichever end closes first keeps the remnant. A client's end is ours to
		// see only if the client is on this host.
		fromThisHost := s.Remote.Addr().IsLoopback() || s.Remote.Addr() == s.Local.Addr()
		switch {
		case s.State.Attached() && serves(s.Local) && !own[[2]netip.AddrPort{s.Remote, s.Local}]:
			v.attached = &sockets[i]
		case s.State.JustClosed() && serves(s.Local):
			v.recentPort = s.Local.Port()
		case s.State.JustClosed() && serves(s.Remote) && fromThisHost:
			v.recentPort = s.Remote.Port()
		}
	}
	return v
}

func socketTarget(inode uint64) string { return fmt.Sprintf("socket:[%d]", inode) }

func (q *inquiry) readTCP(p *process) ([]socket.TCP, error) {
	namespace, err := p.readLink("ns/net")
	if err != nil {
		return nil, err
	}
	if _, ok := q.tcp[namespace]; !ok {
		sockets, err := read(p, socket.ReadTCP)
		if err != nil {
			return nil, err
		}
		q.tcp[namespace] = sockets
	}
	return q.tcp[namespace], nil
}

// socketHolders maps the tree's sockets to a member that holds each. Kept
// members are left out: a kept proxy counts as a client.
func (q *inquiry) socketHolders() map[uint64]*process {
	held := map[uint64]*process{}
	for _, at := range q.members {
		if at.kept {
			continue
		}
		descriptors, _ := at.readDescriptors() // a socket that we miss counts as a client's
		for _, target := range descriptors {
			if inode, ok := procdir.Inode(target, "socket"); ok {
				held[inode] = at.process
			}
		}
	}
	return held
}
