package socket

import (
	"encoding/binary"
	"fmt"
	"iter"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/brood/brood/internal/linux/process"
)

// maxDumped bounds the memory for one table.
const maxDumped = 400_000

// dump asks sock_diag for all sockets of one protocol in a process's network namespace.
func dump(dir process.Dir, isOwnNamespace bool, protocol Protocol) (sockets []Socket, err error) {
	var fd int
	if isOwnNamespace {
		fd, err = openDiag()
	} else {
		fd, err = openDiagIn(dir)
	}
	if err != nil {
		return nil, err
	}
	defer unix.Close(fd)
	if protocol == ProtocolUnix {
		return readDump(fd, unixDumpRequest(), parseUnixMessage)
	}
	for _, family := range []uint8{unix.AF_INET, unix.AF_INET6} {
		parse := func(message []byte) (Socket, bool) { return parseInetMessage(message, protocol) }
		more, err := readDump(fd, inetDumpRequest(family, protocol), parse)
		if err != nil {
			return nil, err
		}
		sockets = append(sockets, more...)
	}
	return sockets, nil
}

func openDiag() (int, error) {
	return unix.Socket(unix.AF_NETLINK, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, unix.NETLINK_SOCK_DIAG)
}

// openDiagIn makes a socket in a process's namespace, which takes CAP_SYS_ADMIN. One thread is there for that moment.
func openDiagIn(dir process.Dir) (int, error) {
	there, err := dir.Open("ns/net")
	if err != nil {
		return -1, err
	}
	defer there.Close()
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	home, err := unix.Open("/proc/thread-self/ns/net", unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return -1, err
	}
	defer unix.Close(home)
	// Entering its own namespace first proves that the thread will be able to come back.
	for _, namespace := range []int{home, int(there.Fd())} {
		if err := unix.Setns(namespace, unix.CLONE_NEWNET); err != nil {
			return -1, err
		}
	}
	fd, err := openDiag()
	if unix.Setns(home, unix.CLONE_NEWNET) != nil {
		runtime.LockOSThread() // A thread that stays locked ends with its goroutine, and runs no other.
	}
	return fd, err
}

func readDump(fd int, request []byte, parse func(message []byte) (Socket, bool)) (sockets []Socket, err error) {
	header := unix.NlMsghdr{
		Len: uint32(unix.SizeofNlMsghdr + len(request)), Type: unix.SOCK_DIAG_BY_FAMILY,
		Flags: unix.NLM_F_REQUEST | unix.NLM_F_DUMP,
	}
	message, _ := binary.Append(nil, binary.NativeEndian, header) // The header has a fixed size.
	if err := unix.Sendto(fd, append(message, request...), 0, &unix.SockaddrNetlink{Family: unix.AF_NETLINK}); err != nil {
		return nil, err
	}
	buffer := make([]byte, 32<<10)
	for len(sockets) < maxDumped {
		// The kernel has queued the next part by the time that a send or a read returns.
		n, _, err := unix.Recvfrom(fd, buffer, unix.MSG_DONTWAIT)
		if err != nil {
			return nil, err
		}
		replies, err := syscall.ParseNetlinkMessage(buffer[:n])
		if err != nil {
			return nil, err
		}
		for _, reply := range replies {
			if kind := reply.Header.Type; kind == unix.NLMSG_DONE || kind == unix.NLMSG_ERROR {
				return sockets, statusOf(reply.Data)
			}
			s, ok := parse(reply.Data)
			if !ok {
				return nil, errBadReply
			}
			sockets = append(sockets, s)
		}
	}
	return nil, fmt.Errorf("sock_diag: more than %d sockets", maxDumped)
}

func statusOf(body []byte) error {
	if len(body) < 4 {
		return errBadReply
	}
	if status := int32(binary.NativeEndian.Uint32(body)); status < 0 {
		return fmt.Errorf("sock_diag: %w", syscall.Errno(-status))
	}
	return nil
}

// attributes yields the type and the value of each netlink attribute.
func attributes(rest []byte) iter.Seq2[uint16, []byte] {
	return func(yield func(uint16, []byte) bool) {
		for len(rest) >= unix.SizeofNlAttr {
			size := int(binary.NativeEndian.Uint16(rest))
			if size < unix.SizeofNlAttr || size > len(rest) {
				return
			}
			if !yield(binary.NativeEndian.Uint16(rest[2:]), rest[unix.SizeofNlAttr:size]) {
				return
			}
			rest = rest[min(len(rest), (size+3)&^3):] // Attributes are padded to four bytes.
		}
	}
}
