package wait

import (
	"cmp"
	"fmt"
	"strconv"

	"golang.org/x/sys/unix"

	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/linux/socket"
)

// socket returns nil for a target that is no Unix, TCP or UDP socket.
func (m *member) socket(target string) (*socket.Socket, error) {
	if len(target) == 0 || target[0] != 's' {
		return nil, nil
	}
	inode, _ := process.Inode(target, "socket")
	if err := m.enter(); err != nil {
		return nil, err
	}
	m.current.Store(nil) // A busy host's tables take long to read, which is not this member's fault.
	return m.sockets.Find(m.PID, inode)
}

func (r *reading) holdersOfSocket(s *socket.Socket) []int {
	if s == nil {
		return nil
	}
	return r.holdersOf(endKey{target: "socket:[" + strconv.FormatUint(s.Inode, 10) + "]"})
}

// waitForSocket returns false for a socket of another protocol.
func (t *thread) waitForSocket(d descriptor, way direction) bool {
	s, err := t.socket(d.target())
	if err != nil {
		t.giveUp("its sockets cannot be read")
	}
	if s == nil {
		return false
	}
	if way == eitherWay {
		switch {
		case s.IsFull:
			way = toWrite
		case s.State == socket.CloseWait || s.Unread > 0 && s.State != socket.Listen:
			return true // Nobody waits to read it, or they would have.
		default:
			way = toRead
		}
	}
	switch {
	case s.State == socket.Listen || s.State == socket.Closed:
		t.listenOn(s)
	case s.Protocol == socket.ProtocolUDP:
		t.add(Wait{On: Connection, Detail: s.Remote.String() + " (UDP)"})
	default:
		t.waitForPeer(d, s, way)
	}
	return true
}

// listenOn also takes a datagram socket that has no peer.
func (t *thread) listenOn(s *socket.Socket) {
	switch s.Protocol {
	case socket.ProtocolTCP:
		t.add(Wait{On: Listener, Detail: fmt.Sprintf("port %d", s.Local.Port()), Socket: s.Inode})
	case socket.ProtocolUDP:
		t.add(Wait{On: Listener, Detail: fmt.Sprintf("UDP port %d", s.Local.Port())})
	default:
		t.add(Wait{On: Listener, Detail: s.Path})
	}
}

func (t *thread) waitForPeer(d descriptor, s *socket.Socket, way direction) {
	other := t.sockets.OtherEnd(s)
	holders := t.holdersOfSocket(other.Socket)
	w := Wait{On: Connection, Detail: s.Path, Silent: s.Silent}
	w.PIDsIncomplete = other.IsUnknown
	w.Opening = s.State == socket.SynSent
	if other.Socket != nil {
		w.Detail = cmp.Or(other.Path, s.Path)
		if other.State == socket.Listen {
			w.Opening = true
		} else if t.Viewer == nil || len(holders) > 0 { // Another's socket may be in a namespace that the viewer is not.
			w.Unread = other.Unread
		}
	}
	if s.Protocol == socket.ProtocolTCP {
		w.Detail = s.Remote.String()
		w.Socket = s.Inode
	} else if w.Detail == "" && other.IsUnknown && t.flags.Polled {
		t.giveUp(reasonPeers) // It may be a pair through which the loop wakes itself.
		return
	} else if w.Detail == "" {
		t.addChannel(d, way, w, holders)
		return
	}
	w.Accepted = t.sockets.IsAccepted(s)
	w.Sending = way == toWrite && !w.Opening
	w.Unanswered = s.Unanswered || s.State == socket.SynSent
	t.setHolders(&w, holders)
	t.add(w)
}

// connect explains a call of that name. A Unix socket has no peer until there is room in its listener's queue.
func (t *thread) connect() {
	d := t.follow(t.integer(0))
	s, _ := t.socket(d.target())
	if s == nil || s.Protocol != socket.ProtocolUnix {
		t.blockOn(d.fd, toRead)
		return
	}
	w := Wait{On: Connection, Flags: Flags{Opening: true}}
	const pathAt = 2
	if address, _ := t.argument(1, min(max(t.integer(2), 0), unix.SizeofSockaddrUnix)); len(address) > pathAt {
		w.Detail = socket.UnixPath(address[pathAt:])
		t.setHolders(&w, t.holdersOfSocket(t.sockets.UnixListener(s, w.Detail)))
	}
	t.add(w)
}
