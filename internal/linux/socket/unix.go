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
	content, err := dir.Read("net/unix")
	if err != nil {
		return nil, err
	}
	sockets := map[uint64]bool{}
	for line := range strings.Lines(string(content)) {
		// A name can contain a line break, so a malformed line is skipped and not an error.
		if row := strings.Fields(line); len(row) > unixInode {
			if inode, err := strconv.ParseUint(row[unixInode], 10, 64); err == nil {
				sockets[inode] = sockets[inode] || matches(row)
			}
		}
	}
	return sockets, nil
}
