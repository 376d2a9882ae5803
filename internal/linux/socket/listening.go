package socket

import (
	"bufio"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/brood/brood/internal/linux/process"
)

// Servers finds the processes that listen on a Unix or a TCP socket. It reads the tables of each network namespace
// at most once. The zero value is ready to use.
type Servers struct {
	// Each table says of a socket's inode whether it listens.
	tables map[tableKey]map[uint64]bool
}

type tableKey struct{ namespace, file string }

// IsServer reports whether a process holds a listening socket.
func (s *Servers) IsServer(dir process.Dir) (bool, error) {
	descriptors, err := dir.Descriptors()
	unplaced := Inodes(descriptors)
	// The kernel is slow to list TCP sockets, so those tables are read only for a socket that is in no earlier one.
	for _, file := range []string{"net/unix", "net/tcp", "net/tcp6"} {
		if err != nil || len(unplaced) == 0 {
			break
		}
		var table map[uint64]bool
		table, err = s.table(dir, file)
		for inode := range unplaced {
			if listens, found := table[inode]; listens {
				return true, nil
			} else if found {
				delete(unplaced, inode)
			}
		}
	}
	return false, err
}

func (s *Servers) table(dir process.Dir, file string) (map[uint64]bool, error) {
	namespace, err := dir.Link("ns/net")
	key := tableKey{namespace, file}
	table, cached := s.tables[key]
	if cached || err != nil {
		return table, err
	}
	if file == "net/unix" {
		table, err = readUnix(dir, func(row []string) bool { return row[unixFlags] == unixListening })
	} else {
		table, err = readTCPListeners(dir, file)
	}
	if err != nil {
		return nil, err
	}
	if s.tables == nil {
		s.tables = map[tableKey]map[uint64]bool{}
	}
	s.tables[key] = table
	return table, nil
}

// readTCPListeners reads only the start of a table. The kernel lists the listeners first, and a busy host has very
// many connections after them.
func readTCPListeners(dir process.Dir, name string) (map[uint64]bool, error) {
	file, err := dir.Open(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil // The kernel has no IPv6.
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	listeners := map[uint64]bool{}
	rows := bufio.NewScanner(file)
	for rows.Scan(); rows.Scan(); { // The first line is the header.
		socket, ok := parseRow(strings.Fields(rows.Text()))
		if !ok {
			return nil, fmt.Errorf("process %d: read %s: a row is malformed", dir.PID(), name)
		}
		if socket.State != Listen {
			break
		}
		listeners[socket.Inode] = true
	}
	return listeners, rows.Err()
}
