package engine

import (
	"maps"
	"net/netip"
	"slices"
	"time"

	"github.com/brood/brood/internal/docker"
	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/linux/socket"
	"github.com/brood/brood/internal/track/event"
	"github.com/brood/brood/procfs"
)

// dockerWatch lets a poller find signs that the job uses Docker. It sees only the connections that last until a poll,
// so a container that begins on the host is a sign too.
type dockerWatch struct {
	engine docker.Endpoint
	// self is the process whose network namespace is read.
	self int
	// hasListener says that the last reading of the Unix sockets found the engine's.
	hasListener bool
	// sightings counts how often each connection has been examined, by the inode of the server's end.
	sightings map[uint64]int
	// dismissed holds the TCP connections that need no further look, by the address of their client.
	dismissed                 map[netip.AddrPort]bool
	lastUnix, lastTCP         time.Time
	containerBegan, rootEnded bool
}

const (
	// slowLook is the time between the readings that are dear, or unlikely to show anything.
	slowLook = time.Second
	// maxSightings is more than 1, because a client may be too young to be a member when its connection first shows.
	maxSightings = 2
)

// newDockerWatch must be called before the job starts.
func newDockerWatch(engine docker.Endpoint, self int) *dockerWatch {
	w := &dockerWatch{engine: engine, self: self, dismissed: map[netip.AddrPort]bool{}}
	_, older := w.readTCP()
	for _, c := range older {
		w.dismissed[c.client] = true
	}
	return w
}

// noteOutsider is called for each new process outside the job. The watch may be nil.
func (w *dockerWatch) noteOutsider(stat procfs.Stat) {
	// Kubernetes has these shims too, but no socket of Docker's.
	if w != nil && docker.IsShimName(stat.Name) && (w.hasListener || docker.Local().Exists()) {
		w.containerBegan = true
	}
}

// look is called after each poll, with the live members. The watch may be nil.
func (w *dockerWatch) look(sink event.Sink, members map[int]*polledMember, rootEnded bool) {
	if w == nil {
		return
	}
	if w.containerBegan {
		w.containerBegan = false
		sink.Traffic(event.Traffic{At: process.Now(), Step: event.ForeignStart})
	}
	if w.hasListener || time.Since(w.lastUnix) >= slowLook {
		w.lastUnix = time.Now()
		w.lookAtUnix(sink, &socketHolders{members: members})
	}
	// A closed connection stays in the table for a minute, so a look at the job's end finds its last ones.
	if time.Since(w.lastTCP) >= slowLook || rootEnded != w.rootEnded {
		w.lastTCP = time.Now()
		w.rootEnded = rootEnded
		w.lookAtTCP(sink, &socketHolders{members: members})
	}
}

func (w *dockerWatch) lookAtUnix(sink event.Sink, holders *socketHolders) {
	isEngines := func(path string) bool { return docker.IsUsualSocket(path) || w.engine.HasSocket(path) }
	ends, _ := process.ReadPID(w.self, func(dir process.Dir) ([]socket.ServerEnd, error) {
		return socket.ReadServerEnds(dir, isEngines)
	})
	w.hasListener = len(ends) > 0
	sightings := map[uint64]int{}
	for _, end := range ends {
		sightings[end.Inode] = w.sightings[end.Inode] + 1
		if end.Listens || sightings[end.Inode] > maxSightings {
			continue
		}
		if client := holders.of(end.Client()); client != (event.ID{}) {
			sink.Traffic(event.Traffic{
				At: process.Now(), Step: event.Connect, Process: client, Peer: holders.of(end.Inode).PID,
				Head: []byte(end.Path),
			})
		}
	}
	w.sightings = sightings
}

// tcpConnection is a connection to the engine, or what is left of one.
type tcpConnection struct {
	client, server netip.AddrPort
	// inode is that of the client's socket, or 0 if no process holds that.
	inode uint64
}

// readTCP returns nothing unless the job's environment names an engine over TCP, because the table is slow to read.
func (w *dockerWatch) readTCP() (listeners []socket.TCP, connections []tcpConnection) {
	if w.engine.Port == 0 {
		return nil, nil
	}
	sockets, _ := process.ReadPID(w.self, socket.ReadTCP)
	isEngine := func(at netip.AddrPort) bool { return at.Port() == w.engine.Port && w.engine.HasServer(at) }
	for _, s := range sockets {
		switch {
		case s.State == socket.Listen && s.Local.Port() == w.engine.Port:
			listeners = append(listeners, s)
		case s.State == socket.SynSent:
		case isEngine(s.Remote):
			connections = append(connections, tcpConnection{s.Local, s.Remote, s.Inode})
		case s.State == socket.TimeWait && isEngine(s.Local) && s.Remote.Addr().IsLoopback():
			connections = append(connections, tcpConnection{client: s.Remote, server: s.Local})
		}
	}
	return listeners, connections
}

func (w *dockerWatch) lookAtTCP(sink event.Sink, holders *socketHolders) {
	listeners, connections := w.readTCP()
	for _, s := range listeners {
		sink.Traffic(event.Traffic{At: process.Now(), Step: event.Listen, Process: holders.of(s.Inode), Server: s.Local})
	}
	listed := map[netip.AddrPort]bool{}
	for _, c := range connections {
		listed[c.client] = true
		if w.dismissed[c.client] {
			continue
		}
		client := holders.of(c.inode)
		if client == (event.ID{}) && c.inode != 0 && !w.isStillHeld(c) {
			continue // A member may have just closed it, which the next look will show.
		}
		w.dismissed[c.client] = true
		if client != (event.ID{}) || c.inode == 0 {
			sink.Traffic(event.Traffic{At: process.Now(), Step: event.Dial, Process: client, Server: c.server})
		}
	}
	maps.DeleteFunc(w.dismissed, func(client netip.AddrPort, _ bool) bool { return !listed[client] })
}

func (w *dockerWatch) isStillHeld(c tcpConnection) bool {
	_, connections := w.readTCP()
	return slices.Contains(connections, c)
}

// socketHolders finds the members that hold sockets. It reads their descriptors when it is first asked, which must
// be after the table of sockets was read.
type socketHolders struct {
	members map[int]*polledMember
	byInode map[uint64]event.ID
}

// of returns the zero ID if no member holds the socket.
func (h *socketHolders) of(inode uint64) event.ID {
	if h.byInode == nil && inode != 0 {
		h.byInode = map[uint64]event.ID{}
		for _, member := range h.members {
			descriptors, _ := process.Read(process.IDFromEvent(member.id), process.Dir.Descriptors)
			for held := range socket.Inodes(descriptors) {
				h.byInode[held] = member.id
			}
		}
	}
	return h.byInode[inode]
}
