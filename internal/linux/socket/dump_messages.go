package socket

import (
	"encoding/binary"
	"math"
	"net/netip"
	"slices"
	"strings"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// From linux/unix_diag.h.
const (
	showName    = 0x1
	showPending = 0x8
	showQueues  = 0x10
	showMemory  = 0x20

	attributeName    = 0
	attributePending = 3
	attributeQueues  = 4
	attributeMemory  = 5
)

// unixDumpRequest returns a struct unix_diag_req.
func unixDumpRequest() []byte {
	request := make([]byte, 24)
	request[0] = unix.AF_UNIX
	binary.NativeEndian.PutUint32(request[4:], math.MaxUint32) // It asks for all states.
	binary.NativeEndian.PutUint32(request[12:], showName|showPeer|showPending|showQueues|showMemory)
	return request
}

// parseUnixMessage parses a struct unix_diag_msg and its attributes.
func parseUnixMessage(message []byte) (Socket, bool) {
	if len(message) < sizeofDiagMessage {
		return Socket{}, false
	}
	word := func(value []byte, n int) uint32 { return binary.NativeEndian.Uint32(value[4*n:]) }
	s := Socket{TCP: TCP{State: State(message[2]), Inode: uint64(word(message, 1))}, hasPeerInfo: true}
	for attribute, value := range attributes(message[sizeofDiagMessage:]) {
		switch {
		case attribute == attributeName:
			s.Path = UnixPath(value)
		case attribute == attributePeer && len(value) == 4:
			s.peer = uint64(word(value, 0))
		case attribute == attributeQueues && len(value) == 8:
			s.Unread = word(value, 0)
		case attribute == attributeMemory && len(value) > 4*unix.SK_MEMINFO_SNDBUF+3:
			s.IsFull = word(value, unix.SK_MEMINFO_WMEM_ALLOC) >= word(value, unix.SK_MEMINFO_SNDBUF)
		case attribute == attributeShutdown && len(value) == 1 && value[0] == shutBothWays:
			s.State = CloseWait
		case attribute == attributePending:
			for client := range slices.Chunk(value[:len(value)&^3], 4) {
				s.pending = append(s.pending, uint64(word(client, 0)))
			}
		}
	}
	return s, true
}

// UnixPath converts a sun_path to text. It returns "" for a name that the kernel has made up.
func UnixPath(raw []byte) string {
	name := string(raw)
	if abstract, ok := strings.CutPrefix(name, "\x00"); ok {
		return withoutAutomaticName("@" + strings.TrimRight(abstract, "\x00"))
	}
	name, _, _ = strings.Cut(name, "\x00")
	return name
}

// withoutAutomaticName drops the five hexadecimal digits that a socket gets when it passes credentials.
func withoutAutomaticName(name string) string {
	if len(name) == len("@00000") && strings.TrimRight(name, "0123456789abcdef") == "@" {
		return ""
	}
	return name
}

// From linux/inet_diag.h.
const (
	attributeTCPInfo  = 2
	sizeofInetRequest = 56
	sizeofInetMessage = 72
)

// inetDumpRequest returns a struct inet_diag_req_v2.
func inetDumpRequest(family uint8, protocol Protocol) []byte {
	request := make([]byte, sizeofInetRequest)
	request[0] = family
	request[1] = unix.IPPROTO_UDP
	if protocol == ProtocolTCP {
		request[1] = unix.IPPROTO_TCP
		request[2] = 1 << (attributeTCPInfo - 1)
	}
	const allStates = 1<<(Closing+1) - 1
	binary.NativeEndian.PutUint32(request[4:], allStates&^(1<<TimeWait))
	return request
}

// parseInetMessage parses a struct inet_diag_msg and its attributes.
func parseInetMessage(message []byte, protocol Protocol) (Socket, bool) {
	if len(message) < sizeofInetMessage {
		return Socket{}, false
	}
	address := func(portAt, addressAt int) netip.AddrPort {
		addr := netip.AddrFrom16([16]byte(message[addressAt:])).Unmap()
		if message[0] == unix.AF_INET {
			addr = netip.AddrFrom4([4]byte(message[addressAt:]))
		}
		return netip.AddrPortFrom(addr, binary.BigEndian.Uint16(message[portAt:]))
	}
	s := Socket{Protocol: protocol, Unread: binary.NativeEndian.Uint32(message[56:]), TCP: TCP{
		Local: address(4, 8), Remote: address(6, 24), State: State(message[1]),
		Inode: uint64(binary.NativeEndian.Uint32(message[68:])),
	}}
	for attribute, value := range attributes(message[sizeofInetMessage:]) {
		if attribute == attributeTCPInfo && s.State != Listen && s.State != SynSent {
			var info unix.TCPInfo
			copy(unsafe.Slice((*byte)(unsafe.Pointer(&info)), unsafe.Sizeof(info)), value)
			s.addTraffic(&info)
		}
	}
	return s, true
}

func (s *Socket) addTraffic(info *unix.TCPInfo) {
	s.Silent = new(time.Duration(min(info.Last_data_sent, info.Last_data_recv)) * time.Millisecond)
	// The times are in ticks, so a quick answer has the time of its request.
	s.Unanswered = info.Data_segs_out > 0 && (info.Data_segs_in == 0 || info.Last_data_sent < info.Last_data_recv)
	s.IsFull = info.Notsent_bytes > 0
}
