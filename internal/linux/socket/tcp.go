// Package socket reads the sockets of a process, and finds the other end of its sockets and pipes.
// It needs only the permission to trace the process. A [Catalog] learns more if it may enter network namespaces.
package socket

import (
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"net/netip"
	"strconv"
	"strings"

	"github.com/brood/brood/internal/linux/process"
)

// State is the state of a TCP socket, as the kernel numbers it.
type State uint8

const (
	Established State = 1 + iota
	SynSent
	SynReceived
	FinWait1
	FinWait2
	TimeWait
	Closed
	CloseWait
	LastAck
	Listen
	Closing
)

// Attached reports whether the connection is established, or about to be.
func (s State) Attached() bool { return s == Established || s == SynReceived }

// JustClosed reports whether the socket is left from a connection that ended within the last
// minute. CloseWait does not count, since it lasts until the process closes the socket.
func (s State) JustClosed() bool {
	return s == TimeWait || s == FinWait1 || s == FinWait2 || s == Closing || s == LastAck
}

// TCP is one end of a connection, or a listener. An IPv4-mapped IPv6 address is given as IPv4.
type TCP struct {
	Local, Remote netip.AddrPort
	State         State
	// Inode is 0 while no process holds the socket.
	Inode uint64
}

// ReadTCP lists the IPv4 and IPv6 sockets in a process's network namespace.
func ReadTCP(dir process.Dir) ([]TCP, error) { return readInet(dir, "net/tcp") }

// readInet reads the table for IPv4 that has the given name, and its twin for IPv6.
func readInet(dir process.Dir, table string) ([]TCP, error) {
	var all []TCP
	for _, name := range []string{table, table + "6"} {
		content, err := dir.Read(name)
		if name != table && errors.Is(err, fs.ErrNotExist) {
			continue // The kernel has no IPv6.
		}
		if err != nil {
			return nil, err
		}
		sockets, err := parseTCP(string(content))
		if err != nil {
			return nil, fmt.Errorf("process %d: read %s: %w", dir.PID(), name, err)
		}
		all = append(all, sockets...)
	}
	return all, nil
}

func parseTCP(content string) ([]TCP, error) {
	header, rows, _ := strings.Cut(content, "\n")
	if !strings.Contains(header, "local_address") {
		return nil, errors.New("the header is missing")
	}
	var sockets []TCP
	for row := range strings.Lines(rows) {
		socket, ok := parseRow(strings.Fields(row))
		if !ok {
			return nil, fmt.Errorf("row %d is malformed", len(sockets)+1)
		}
		sockets = append(sockets, socket)
	}
	return sockets, nil
}

func parseRow(fields []string) (TCP, bool) {
	if len(fields) < 10 {
		return TCP{}, false
	}
	local, localOK := parseAddress(fields[1])
	remote, remoteOK := parseAddress(fields[2])
	state, stateErr := strconv.ParseUint(fields[3], 16, 8)
	inode, inodeErr := strconv.ParseUint(fields[9], 10, 64)
	ok := localOK && remoteOK && stateErr == nil && inodeErr == nil
	return TCP{Local: local, Remote: remote, State: State(state), Inode: inode}, ok
}

// parseAddress parses ADDRESS:PORT in hex. The kernel prints the address as 32-bit words in host byte order.
func parseAddress(s string) (netip.AddrPort, bool) {
	host, portDigits, _ := strings.Cut(s, ":")
	raw, hostErr := hex.DecodeString(host)
	port, portErr := strconv.ParseUint(portDigits, 16, 16)
	for word := raw; len(word) >= 4; word = word[4:] {
		binary.NativeEndian.PutUint32(word, binary.BigEndian.Uint32(word))
	}
	addr, ok := netip.AddrFromSlice(raw)
	return netip.AddrPortFrom(addr.Unmap(), uint16(port)), ok && hostErr == nil && portErr == nil
}
