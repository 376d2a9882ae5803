package socket

import "net/netip"

// OtherEnd is what a [Catalog] knows of the far end of a connection.
type OtherEnd struct {
	// Socket is that end, or the listener that has yet to accept it. It is nil if it is in none of the tables.
	*Socket
	// IsUnknown says that the tables cannot show it, even if it is on this host.
	IsUnknown bool
}

// OtherEnd returns the far end of a connected socket, or of one that is connecting.
func (c *Catalog) OtherEnd(s *Socket) OtherEnd {
	switch s.Protocol {
	case ProtocolUnix:
		if s.peer != 0 {
			return OtherEnd{Socket: c.byInode[s.peer]}
		}
		return OtherEnd{Socket: c.queuedAt[s.Inode], IsUnknown: !s.hasPeerInfo}
	case ProtocolTCP:
		other := c.connections[keyOf(s.namespace, s.Remote, s.Local)]
		switch {
		case other != nil && other.Inode != 0:
			return OtherEnd{Socket: other}
		case other != nil && other.State.Attached():
			return OtherEnd{Socket: c.listenerAt(other.namespace, s.Remote)}
		case other == nil && s.State == SynSent && staysInNamespace(s.Local, s.Remote):
			return OtherEnd{Socket: c.listenerAt(s.namespace, s.Remote)}
		}
	}
	return OtherEnd{}
}

// IsAccepted reports whether a connection came from a listener that is still open.
func (c *Catalog) IsAccepted(s *Socket) bool {
	if s.Protocol == ProtocolUnix {
		return s.Path != "" && c.UnixListener(s, s.Path) != nil
	}
	return s.Protocol == ProtocolTCP && c.listenerAt(s.namespace, s.Local) != nil
}

// UnixListener returns the socket that listens on a path in the namespace of a client, or nil.
func (c *Catalog) UnixListener(client *Socket, path string) *Socket {
	return c.listeners[listenerKey{namespace: client.namespace, path: path}]
}

func (c *Catalog) listenerAt(namespace string, address netip.AddrPort) *Socket {
	candidates := []netip.Addr{address.Addr(), netip.IPv4Unspecified(), netip.IPv6Unspecified()}
	for _, addr := range candidates {
		key := listenerKey{namespace: namespace, address: netip.AddrPortFrom(addr, address.Port())}
		if s := c.listeners[key]; s != nil && (address.Addr().Is4() || addr.Is6()) {
			return s
		}
	}
	return nil
}
