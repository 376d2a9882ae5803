package socket

import (
	"net/netip"
	"time"

	"github.com/brood/brood/internal/linux/process"
)

// Protocol is the kind of a [Socket].
type Protocol uint8

// The protocols are in the order in which a [Catalog] tries them.
const (
	ProtocolUnix Protocol = iota
	ProtocolTCP
	ProtocolUDP
	protocols
)

// Socket describes one socket, without any of its data.
type Socket struct {
	Protocol Protocol
	// TCP is also set for UDP. A Unix socket has only its State and Inode.
	TCP
	// Path is the name of a Unix socket. An abstract one begins with "@".
	Path string
	// Unread counts the bytes that have arrived.
	Unread uint32
	// IsFull says that a write would have to wait.
	IsFull bool
	// Silent is how long a TCP connection has carried no data. It is nil without sock_diag.
	Silent *time.Duration
	// Unanswered says that the latest data of a TCP connection went out, and not in.
	Unanswered bool

	namespace string
	// peer is the inode of a Unix socket's other end. It is 0 if no process has that, or if hasPeerInfo is false.
	peer        uint64
	hasPeerInfo bool
	// pending lists the clients that a Unix listener has not accepted yet.
	pending []uint64
}

// Catalog finds sockets by their inodes, in any network namespace. It reads each of the kernel's tables only once, and
// only when it has to. The zero value is ready to use.
type Catalog struct {
	byInode     map[uint64]*Socket
	connections map[connectionKey]*Socket
	listeners   map[listenerKey]*Socket
	// queuedAt has the Unix listener of each client that it has not accepted yet.
	queuedAt    map[uint64]*Socket
	tables      map[catalogTable]error
	namespaceOf map[int]string
	self        process.Self
}

type catalogTable struct {
	namespace string
	protocol  Protocol
}

// Find returns a socket that a process holds. It returns nil for one of another protocol, such as netlink.
func (c *Catalog) Find(pid int, inode uint64) (found *Socket, err error) {
	if c.byInode == nil {
		c.init()
	}
	// A socket stays in the namespace in which it was made, so a sandboxed process has some of brood's.
	for _, pid := range []int{c.self.PID, pid} {
		for protocol := range protocols {
			if found = c.byInode[inode]; found != nil {
				return found, nil
			}
			if loadErr := c.load(pid, protocol); protocol != ProtocolUDP && loadErr != nil {
				err = loadErr
			}
		}
	}
	if found = c.byInode[inode]; found != nil {
		return found, nil
	}
	return nil, err
}

func (c *Catalog) init() {
	*c = Catalog{
		byInode: map[uint64]*Socket{}, connections: map[connectionKey]*Socket{}, listeners: map[listenerKey]*Socket{},
		queuedAt: map[uint64]*Socket{}, tables: map[catalogTable]error{}, namespaceOf: map[int]string{},
	}
	c.self, _ = process.FindSelf() // If this fails, so does reading its tables.
}

// load reads one table of a process's namespace.
func (c *Catalog) load(pid int, protocol Protocol) error {
	if err, isRead := c.tables[catalogTable{c.namespaceOf[pid], protocol}]; isRead {
		return err
	}
	_, err := process.ReadPID(pid, func(dir process.Dir) (none struct{}, err error) {
		namespace, err := dir.Link("ns/net")
		if err != nil {
			return none, err
		}
		c.namespaceOf[pid] = namespace
		table := catalogTable{namespace, protocol}
		if err, isRead := c.tables[table]; isRead {
			return none, err
		}
		sockets, err := dump(dir, namespace == c.namespaceOf[c.self.PID], protocol)
		if err != nil {
			sockets, err = readTable(dir, protocol)
		}
		for i := range sockets {
			sockets[i].namespace = namespace
			c.add(&sockets[i])
		}
		if !process.IsGone(err) { // Another process may still show the namespace.
			c.tables[table] = err
		}
		return none, err
	})
	return err
}

func (c *Catalog) add(s *Socket) {
	if s.Inode != 0 {
		c.byInode[s.Inode] = s
	}
	switch {
	case s.State == Listen:
		c.listeners[listenerKey{s.namespace, s.Local, s.Path}] = s
		for _, client := range s.pending {
			c.queuedAt[client] = s
		}
	case s.Protocol == ProtocolTCP:
		c.connections[keyOf(s.namespace, s.Local, s.Remote)] = s
	}
}

// readTable reads what /proc has, for a kernel without sock_diag or a namespace that brood may not enter.
func readTable(dir process.Dir, protocol Protocol) (sockets []Socket, err error) {
	switch protocol {
	case ProtocolUnix:
		err = forEachUnix(dir, func(inode uint64, row []string) { sockets = append(sockets, unixFromRow(inode, row)) })
	default:
		var rows []TCP
		rows, err = readInet(dir, map[Protocol]string{ProtocolTCP: "net/tcp", ProtocolUDP: "net/udp"}[protocol])
		for _, row := range rows {
			sockets = append(sockets, Socket{Protocol: protocol, TCP: row})
		}
	}
	return sockets, err
}

type listenerKey struct {
	namespace string
	address   netip.AddrPort
	path      string
}

type connectionKey struct {
	namespace     string
	local, remote netip.AddrPort
}

// keyOf leaves out the namespace of a connection that may lead into another, as between two containers.
func keyOf(namespace string, local, remote netip.AddrPort) connectionKey {
	if !staysInNamespace(local, remote) {
		namespace = ""
	}
	return connectionKey{namespace, local, remote}
}

func staysInNamespace(local, remote netip.AddrPort) bool {
	return remote.Addr().IsLoopback() || remote.Addr() == local.Addr()
}
