package socket

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"syscall"

	"golang.org/x/sys/unix"
)

// From linux/unix_diag.h.
const (
	showPeer          = 0x4
	attributePeer     = 2
	attributeShutdown = 6
	sizeofDiagMessage = 16
	shutBothWays      = 3
)

type diagRequest struct {
	unix.NlMsghdr
	Family, Protocol uint8
	_                uint16
	States           uint32
	Inode            uint32
	Show             uint32
	Cookie           uint64
}

// peerFromDiag queries the kernel's sock_diag interface about a Unix socket in brood's network namespace.
func peerFromDiag(inode uint64) (Peer, error) {
	if inode > math.MaxUint32 {
		return Peer{}, unix.ERANGE
	}
	fd, err := openDiag()
	if err != nil {
		return Peer{}, err
	}
	defer unix.Close(fd)
	request := diagRequest{
		NlMsghdr: unix.NlMsghdr{Type: unix.SOCK_DIAG_BY_FAMILY, Flags: unix.NLM_F_REQUEST},
		Family:   unix.AF_UNIX, States: math.MaxUint32, Inode: uint32(inode), Show: showPeer, Cookie: math.MaxUint64,
	}
	request.Len = uint32(binary.Size(request))
	message, err := binary.Append(nil, binary.NativeEndian, request)
	if err != nil {
		return Peer{}, err
	}
	if err := unix.Sendto(fd, message, 0, &unix.SockaddrNetlink{Family: unix.AF_NETLINK}); err != nil {
		return Peer{}, err
	}
	// The kernel has answered by the time that the send returns.
	reply := make([]byte, 4096)
	n, _, err := unix.Recvfrom(fd, reply, unix.MSG_DONTWAIT)
	if err != nil {
		return Peer{}, err
	}
	return parseDiagReply(reply[:n], uint32(inode))
}

var errBadReply = errors.New("sock_diag: malformed reply")

func parseDiagReply(reply []byte, inode uint32) (Peer, error) {
	order := binary.NativeEndian
	if len(reply) < unix.SizeofNlMsghdr+sizeofDiagMessage || int(order.Uint32(reply)) != len(reply) {
		return Peer{}, errBadReply
	}
	kind := order.Uint16(reply[4:])
	body := reply[unix.SizeofNlMsghdr:]
	if kind == unix.NLMSG_ERROR {
		return Peer{}, fmt.Errorf("sock_diag: %w", syscall.Errno(-int32(order.Uint32(body))))
	}
	if kind != unix.SOCK_DIAG_BY_FAMILY || order.Uint32(body[4:]) != inode {
		return Peer{}, errBadReply
	}
	var peerInode uint32
	var shut bool
	for rest := body[sizeofDiagMessage:]; len(rest) > 0; {
		if len(rest) < unix.SizeofNlAttr {
			return Peer{}, errBadReply
		}
		size := int(order.Uint16(rest))
		if size < unix.SizeofNlAttr || size > len(rest) {
			return Peer{}, errBadReply
		}
		value := rest[unix.SizeofNlAttr:size]
		switch attribute := order.Uint16(rest[2:]); {
		case attribute == attributePeer && len(value) == 4:
			peerInode = order.Uint32(value)
		case attribute == attributeShutdown && len(value) == 1:
			shut = value[0] == shutBothWays
		}
		rest = rest[min(len(rest), (size+3)&^3):] // Attributes are padded to four bytes.
	}
	if peerInode == 0 {
		// The peer is either closed or not yet accepted. Only closing it shuts this end down.
		return Peer{Open: !shut}, nil
	}
	return Peer{Open: true, Target: fmt.Sprintf("socket:[%d]", peerInode)}, nil
}
