package socket

import (
	"errors"
	"fmt"
	"strconv"

	"golang.org/x/sys/unix"

	"github.com/brood/brood/internal/linux/process"
)

// Peer is the other end of a pipe or of a connected Unix socket.
type Peer struct {
	// Open is true if some process still holds it.
	Open bool
	// Target is its link target among that process's descriptors, or "" if unknown.
	Target string
	// Creator is the PID that created the pair of sockets, or 0 if unknown.
	Creator int
}

// ErrNoChannel reports a descriptor that is closed, or neither pipe nor socket.
var ErrNoChannel = errors.New("neither a pipe nor a socket")

// PeerOf returns the other end of a descriptor that the process reads from.
func PeerOf(dir process.Dir, fd int) (peer Peer, err error) {
	name := "fd/" + strconv.Itoa(fd)
	target, err := dir.Link(name)
	if err != nil && !errors.Is(err, unix.ENOENT) {
		return peer, err
	}
	if inode, ok := process.Inode(target, "socket"); ok {
		peer, err = peerFromDiag(inode)
		if err != nil {
			// sock_diag cannot see into other network namespaces, and some kernels do not have it.
			peer, err = peerFromDuplicate(dir, fd, inode)
		}
	} else if _, ok := process.Inode(target, "pipe"); ok {
		peer.Target = target
		peer.Open, err = hasWriter(dir, name)
	} else {
		err = ErrNoChannel
	}
	if err != nil {
		return Peer{}, fmt.Errorf("process %d: descriptor %d: %w", dir.PID(), fd, err)
	}
	return peer, nil
}

// hasWriter opens the process's pipe as a second reader and polls it. It consumes no data.
func hasWriter(dir process.Dir, name string) (bool, error) {
	fd, err := unix.Openat(int(dir.Fd()), name, unix.O_RDONLY|unix.O_NONBLOCK|unix.O_NOCTTY|unix.O_CLOEXEC, 0)
	if err != nil {
		return false, err
	}
	defer unix.Close(fd)
	return isConnected(fd)
}

// peerFromDuplicate duplicates the process's descriptor into brood, and inspects the socket directly.
func peerFromDuplicate(dir process.Dir, fd int, inode uint64) (peer Peer, err error) {
	pidfd, err := unix.PidfdOpen(dir.PID(), 0)
	if err != nil {
		return peer, fmt.Errorf("pidfd_open: %w", err)
	}
	defer unix.Close(pidfd)
	if !process.HasOurPIDs() { // The pidfd is then that of an unrelated process.
		return peer, errors.New("/proc is not that of brood's PID namespace")
	}
	copied, err := unix.PidfdGetfd(pidfd, fd, 0)
	if err != nil {
		return peer, fmt.Errorf("sock_diag does not know it, and pidfd_getfd: %w", err)
	}
	defer unix.Close(copied)
	if id, err := process.FileIDOf(copied); err != nil || id.Inode != inode {
		return peer, errors.New("it changed while it was read")
	}
	if creator, err := unix.GetsockoptUcred(copied, unix.SOL_SOCKET, unix.SO_PEERCRED); err == nil {
		peer.Creator = int(creator.Pid)
	}
	peer.Open, err = isConnected(copied)
	return peer, err
}

func isConnected(fd int) (bool, error) {
	polled := []unix.PollFd{{Fd: int32(fd)}}
	for {
		if _, err := unix.Poll(polled, 0); !errors.Is(err, unix.EINTR) {
			return polled[0].Revents&unix.POLLHUP == 0, err
		}
	}
}
