package socket

import (
	"maps"
	"strconv"
	"strings"

	"github.com/brood/brood/internal/linux/process"
)

// The columns of net/unix, and two of their values.
const (
	unixFlags = 3
	unixState = 5
	unixInode = 6
	unixName  = 7

	unixListening = "00010000"
	unixConnected = "03"
)

// ReadAccepted returns the inodes of the Unix sockets that servers in a process's
// network namespace have accepted. Such a socket is connected, and has the listener's name.
func ReadAccepted(dir process.Dir) (map[uint64]bool, error) {
	sockets, err := readUnix(dir, func(row []string) bool {
		return len(row) > unixName && row[unixState] == unixConnected
	})
	maps.DeleteFunc(sockets, func(_ uint64, accepted bool) bool { return !accepted })
	return sockets, err
}

// readUnix maps the inode of each Unix socket in a process's network namespace to whether its row matches.
func readUnix(dir process.Dir, matches func(row []string) bool) (map[uint64]bool, error) {
	sockets := map[uint64]bool{}
	err := forEachUnix(dir, func(inode uint64, row []string) { sockets[inode] = sockets[inode] || matches(row) })
	return sockets, err
}

func forEachUnix(dir process.Dir, visit func(inode uint64, row []string)) error {
	content, err := dir.Read("net/unix")
	for line := range strings.Lines(string(content)) {
		// A name can contain a line break, so a malformed line is skipped and not an error.
		if row := strings.Fields(line); len(row) > unixInode {
			if inode, err := strconv.ParseUint(row[unixInode], 10, 64); err == nil {
				visit(inode, row)
			}
		}
	}
	return err
}

func unixFromRow(inode uint64, row []string) Socket {
	s := Socket{TCP: TCP{State: Closed, Inode: inode}, Path: withoutAutomaticName(strings.Join(row[unixName:], " "))}
	if row[unixFlags] == unixListening {
		s.State = Listen
	} else if row[unixState] == unixConnected {
		s.State = Established
	}
	return s
}

// ServerEnd is a Unix socket that listens, or that a listener has accepted.
type ServerEnd struct {
	Path    string
	Inode   uint64
	Listens bool
}

// ReadServerEnds lists those in a process's network namespace whose paths are wanted. An accepted socket is in the
// namespace of its client.
func ReadServerEnds(dir process.Dir, isWanted func(path string) bool) (ends []ServerEnd, err error) {
	err = forEachUnix(dir, func(inode uint64, row []string) {
		if len(row) <= unixName || inode == 0 {
			return
		}
		if path := strings.Join(row[unixName:], " "); isWanted(path) {
			ends = append(ends, ServerEnd{Path: path, Inode: inode, Listens: row[unixFlags] == unixListening})
		}
	})
	return ends, err
}

// Client returns the inode of the socket at the other end, or 0 if that is unknown. It works only in brood's own
// network namespace.
func (e ServerEnd) Client() uint64 {
	peer, _ := peerFromDiag(e.Inode)
	inode, _ := process.Inode(peer.Target, "socket")
	return inode
}
