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

// maxActivePortBytes bounds the read of DevToolsActivePort, in which Chromium writes two short lines.
const maxActivePortBytes = 4096

// client is a process outside a tree that drives it, through a TCP connection or through the command pipe.
type client struct {
	// connection is the server's end. It is nil for a client on the pipe.
	connection *socket.TCP
	atDriver   bool
	family     browser.Family
	// pipeHolder is nil if the process at the other end of the pipe is unknown.
	pipeHolder *proc
}

// findClients checks every browser and driver in the tree for clients outside it.
func (r *treeReader) findClients() {
	r.facts.noEndpoint = isRemnant(r.root)
	for _, m := range r.members {
		switch m.role {
		case browser.Browser:
			endpoint := m.family().Endpoint(&m.image().Invocation)
			listens := r.checkPorts(m, r.portOf(m.proc, endpoint))
			if endpoint.HasPipe {
				r.checkPipe(m.proc)
			}
			hasEndpoint := endpoint.HasPort && listens || endpoint.HasPipe
			r.facts.noEndpoint = r.facts.noEndpoint || !hasEndpoint
		case browser.Driver:
			r.checkPorts(m, browser.DriverPort(m.command()))
		}
	}
}

// portOf returns the port that a browser has in its flags or has written to its profile, or 0.
func (r *treeReader) portOf(p *proc, endpoint browser.Endpoint) uint16 {
	port := endpoint.Port
	profile := r.profiles[p]
	if port != 0 || !endpoint.HasPort || endpoint.PortFile == "" || profile.File == nil {
		return port
	}
	name := path.Join(profile.Resolved, endpoint.PortFile)
	content, err := process.Read(p.ID(), func(dir process.Dir) ([]byte, error) {
		return dir.ReadInRoot(name, maxActivePortBytes)
	})
	if err == nil {
		port, err = browser.ParseActivePort(content)
	}
	// A missing file is no error, because the browser's listening sockets are checked too.
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		r.recordError(fmt.Errorf("%s: %w", endpoint.PortFile, err))
	}
	return port
}

// checkPorts records the clients on the named port, and on every other port that the server listens on. It reports
// whether the server has a port on which a client could be detected.
func (r *treeReader) checkPorts(server *member, named uint16) (hasPort bool) {
	sockets, tcpErr := r.readTCP(server.proc)
	descriptors, err := server.readDescriptors()
	if err = cmp.Or(tcpErr, err); err != nil {
		r.recordError(err)
		return true // The tree is then blocked as unreadable, and not as busy.
	}
	own := socket.Inodes(descriptors)
	held := r.heldSockets()
	var ports []netip.AddrPort
	for _, s := range sockets {
		if s.State == socket.Listen && held[s.Inode] && (s.Local.Port() == named || own[s.Inode]) {
			ports = append(ports, s.Local)
		}
	}
	hasPort = len(ports) > 0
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
	return hasPort
}

// findConnections returns the server's end of a connection to one of the ports, whose other end is not among the
// held sockets. It also returns a port on which a connection was closed within the last minute, or 0.
func findConnections(sockets []socket.TCP, ports []netip.AddrPort, held map[uint64]bool) (*socket.TCP, uint16) {
	var attached *socket.TCP
	var recentPort uint16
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
		// The end that closes first stays in TIME_WAIT. The client's end is visible only if it is on this host.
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

func (r *treeReader) readTCP(p *proc) ([]socket.TCP, error) {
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

// heldSockets returns the inodes of the tree's own sockets. Kept members are left out, so that a kept proxy counts
// as a client.
func (r *treeReader) heldSockets() map[uint64]bool {
	held := map[uint64]bool{}
	for _, m := range r.members {
		if !m.kept {
			descriptors, _ := m.readDescriptors() // A socket that is missed here counts as a client's.
			maps.Copy(held, socket.Inodes(descriptors))
		}
	}
	return held
}
