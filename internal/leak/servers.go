package leak

import (
	"maps"
	"net/netip"

	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/linux/socket"
)

// ServingOutsiders returns the servers that have accepted a connection from a process that is not one of the
// members. A server whose sockets cannot be read is not returned.
func ServingOutsiders(servers, members []process.ID) (serving []process.ID) {
	held := map[uint64]bool{}
	descriptors := map[process.ID]map[int]string{}
	for _, id := range members {
		descriptors[id], _ = process.Read(id, process.Dir.Descriptors)
		maps.Copy(held, socket.Inodes(descriptors[id]))
	}
	for _, id := range servers {
		if len(socket.Inodes(descriptors[id])) == 0 {
			continue
		}
		serves, _ := process.Read(id, func(dir process.Dir) (bool, error) {
			return servesOverTCP(dir, descriptors[id], held) || servesOverUnix(dir, descriptors[id], held), nil
		})
		if serves {
			serving = append(serving, id)
		}
	}
	return serving
}

func servesOverTCP(dir process.Dir, descriptors map[int]string, held map[uint64]bool) bool {
	sockets, _ := socket.ReadTCP(dir)
	own := socket.Inodes(descriptors)
	var ports []netip.AddrPort
	for _, s := range sockets {
		if s.State == socket.Listen && own[s.Inode] {
			ports = append(ports, s.Local)
		}
	}
	attached, _ := findConnections(sockets, ports, held)
	return attached != nil
}

func servesOverUnix(dir process.Dir, descriptors map[int]string, held map[uint64]bool) bool {
	accepted, _ := socket.ReadAccepted(dir)
	for fd, target := range descriptors {
		if inode, _ := process.Inode(target, "socket"); accepted[inode] {
			peer, err := socket.PeerOf(dir, fd)
			other, known := process.Inode(peer.Target, "socket")
			if err == nil && peer.Open && known && !held[other] {
				return true
			}
		}
	}
	return false
}
