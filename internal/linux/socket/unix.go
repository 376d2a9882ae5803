package socket

import (
	"strconv"
	"strings"

	"github.com/brood/brood/internal/linux/process"
)

// ReadAccepted returns the inodes of the Unix sockets that servers in a process's
// network namespace have accepted. Such a socket is connected, and has the listener's name.
func ReadAccepted(dir process.Dir) (map[uint64]bool, error) {
	content, err := dir.Read("net/unix")
	if err != nil {
		return nil, err
	}
	const state, inode, name = 5, 6, 7 // columns
	const connected = "03"
	accepted := map[uint64]bool{}
	for line := range strings.Lines(string(content)) {
		// A name can contain a line break, so a malformed line is skipped and not an error.
		if fields := strings.Fields(line); len(fields) > name && fields[state] == connected {
			if number, err := strconv.ParseUint(fields[inode], 10, 64); err == nil {
				accepted[number] = true
			}
		}
	}
	return accepted, nil
}
