package socket

import (
	"slices"

	"github.com/brood/brood/internal/linux/process"
)

// Listeners finds the TCP ports on which processes listen. It reads the table of
// each network namespace only once. The zero value is ready to use.
type Listeners struct {
	// byNamespace holds the port of each listening socket, by its inode.
	byNamespace map[string]map[uint64]uint16
}

// Listens reports whether a process holds a listening TCP socket.
func Listens(dir process.Dir) (bool, error) {
	descriptors, err := dir.Descriptors()
	if err != nil {
		return false, err
	}
	ports, err := new(Listeners).Ports(dir, descriptors)
	return len(ports) > 0, err
}

// Inodes returns the inodes of the sockets among a process's descriptors.
func Inodes(descriptors map[int]string) map[uint64]bool {
	inodes := map[uint64]bool{}
	for _, target := range descriptors {
		if inode, ok := process.Inode(target, "socket"); ok {
			inodes[inode] = true
		}
	}
	return inodes
}

// Ports returns the ports on which a process's descriptors listen, in ascending order.
func (l *Listeners) Ports(dir process.Dir, descriptors map[int]string) ([]uint16, error) {
	ports := []uint16{}
	held := Inodes(descriptors)
	if len(held) == 0 {
		return ports, nil
	}
	listening, err := l.table(dir)
	if err != nil {
		return nil, err
	}
	for inode := range held {
		if port, ok := listening[inode]; ok {
			ports = append(ports, port)
		}
	}
	slices.Sort(ports)
	return slices.Compact(ports), nil
}

func (l *Listeners) table(dir process.Dir) (map[uint64]uint16, error) {
	namespace, err := dir.Link("ns/net")
	if cached, ok := l.byNamespace[namespace]; ok || err != nil {
		return cached, err
	}
	sockets, err := ReadTCP(dir)
	if err != nil {
		return nil, err
	}
	listening := map[uint64]uint16{}
	for _, s := range sockets {
		if s.State == Listen {
			listening[s.Inode] = s.Local.Port()
		}
	}
	if l.byNamespace == nil {
		l.byNamespace = map[string]map[uint64]uint16{}
	}
	l.byNamespace[namespace] = listening
	return listening, nil
}
