package leak

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/netip"
	"path"
	"slices"

	"github.com/brood/brood/internal/classify/browser"
	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/linux/socket"
)

// maxActivePortBytes is far above the two short lines that Chromium writes.
const maxActivePortBytes = 4096

// client is somebody outside a tree who is attached to it: by a connection to a
// port, or else by the pipe for commands.
type client struct {
	// connection is the server's end.
	connection *socket.TCP
	atDriver   bool
	family     browser.Family
	// pipeHolder is nil if it is not known who holds the pipe.
	pipeHolder *node
}

// findClients looks for clients outside the tree, at every browser and driver in it.
func (r *treeReader) findClients() {
	r.facts.noEndpoint = isRemnant(r.root)
	for _, m := range r.members {
		switch m.role {
		case browser.Browser:
			endpoint := m.family().Endpoint(&m.image().Invocation)
			listens := r.askPorts(m, r.portOf(m.node, endpoint))
			if endpoint.HasPipe {
				r.askPipe(m.node)
			}
			hasEndpoint := endpoint.HasPort && listens || endpoint.HasPipe
			r.facts.noEndpoint = r.facts.noEndpoint || !hasEndpoint
		case browser.Driver:
			r.askPorts(m, browser.DriverPort(m.command()))
		}
	}
}

// portOf returns the port that a browser was given or has published, or 0.
func (r *treeReader) portOf(p *node, endpoint browser.Endpoint) uint16 {
	port, profile := endpoint.Port, r.profiles[p]
	if port != 0 || !endpoint.HasPort || endpoint.PortFile == "" || profile.File == nil {
		return port
	}
	name := path.Join(profile.Resolved, endpoint.PortFile)
	content, err := process.Read(p.ID(), func(dir process.Dir) ([]byte, error) { return dir.ReadInRoot(name, maxActivePortBytes) })
	if err == nil {
		port, err = browser.ParseActivePort(content)
	}
	// Without the file, the browser's listening sockets still tell.
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		r.doubt(fmt.Errorf("%s: %w", endpoint.PortFile, err))
	}
	return port
}

// askPorts notes the clients at the named port, and at every other that the
// server listens on. It reports whether a client would have shown.
func (r *treeReader) askPorts(server *member, named uint16) (answered bool) {
	sockets, tcpErr := r.readTCP(server.node)
	descriptors, err := server.readDescriptors()
	if err = cmp.Or(tcpErr, err); err != nil {
		r.doubt(err)
		return true // The tree is then blocked as unreadable, and not as busy.
	}
	own, held := socket.Inodes(descriptors), r.heldSockets()
	var ports []netip.AddrPort
	for _, s := range sockets {
		if s.State == socket.Listen && held[s.Inode] && (s.Local.Port() == named || own[s.Inode]) {
			ports = append(ports, s.Local)
		}
	}
	answered = len(ports) > 0
	if named != 0 && !slices.ContainsFunc(ports, func(p netip.AddrPort) bool { return p.Port() == named }) {
		ports = append(ports, netip.AddrPortFrom(netip.IPv6Unspecified(), named))
	}
	attached, recentPort := findConnections(sockets, ports, held)
	isDriver := server.role == browser.Driver
	if attached != nil {
		r.facts.client = &client{connection: attached, atDriver: isDriver, family: server.family()}
	}
	if recentPort != 0 && isDriver {
		r.facts.recentPort = recentPort
	}
	return answered
}

// findConnections returns the server's end of a connection to one of the ports
// whose client's end is not held by the tree, and a port whose connection was
// closed within the last minute.
func findConnections(sockets []socket.TCP, ports []netip.AddrPort, held map[uint64]bool) (attached *socket.TCP, recentPort uint16) {
	serves := func(addr netip.AddrPort) bool {
		return slices.ContainsFunc(ports, func(p netip.AddrPort) bool {
			return p.Port() == addr.Port() && (p.Addr().IsUnspecified() || p.Addr() == addr.Addr())
		})
	}
	own := map[[2]netip.AddrPort]bool{}
	for _, s := range sockets {
		if held[s.Inode] {
			own[[2]netip.AddrPort{s.Local, s.Remote}] = true
		}
	}
	for i, s := range sockets {
		// Whichever end closes first keeps the remnant. A client's end is ours to
		// see only if the client is on this host.
		fromThisHost := s.Remote.Addr().IsLoopback() || s.Remote.Addr() == s.Local.Addr()
		switch {
		case s.State.Attached() && serves(s.Local) && !own[[2]netip.AddrPort{s.Remote, s.Local}]:
			attached = &sockets[i]
		case s.State.JustClosed() && serves(s.Local):
			recentPort = s.Local.Port()
		case s.State.JustClosed() && serves(s.Remote) && fromThisHost:
			recentPort = s.Remote.Port()
		}
	}
	return attached, recentPort
}

func (r *treeReader) readTCP(p *node) ([]socket.TCP, error) {
	namespace, err := p.readLink("ns/net")
	if err != nil {
		return nil, err
	}
	if _, ok := r.tcp[namespace]; !ok {
		sockets, err := process.Read(p.ID(), socket.ReadTCP)
		if err != nil {
			return nil, err
		}
		r.tcp[namespace] = sockets
	}
	return r.tcp[namespace], nil
}

// heldSockets returns the tree's own sockets. Those of kept members are left
// out, so that a kept proxy counts as a client.
func (r *treeReader) heldSockets() map[uint64]bool {
	held := map[uint64]bool{}
	for _, m := range r.members {
		if !m.kept {
			descriptors, _ := m.readDescriptors() // A socket that we miss counts as a client's.
			maps.Copy(held, socket.Inodes(descriptors))
		}
	}
	return held
}
