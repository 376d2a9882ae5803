package event

import "net/netip"

// Traffic is a step on a socket that may be a container engine's. Any user can create such a socket, so neither its
// name nor its port proves that.
type Traffic struct {
	At      Time
	Step    Step
	Process ID
	// UID, Name and Namespace describe the writer of a Request or an Answer, which need not be tracked. Name is the
	// kernel's name for it, and Namespace is as for [Nesting.Namespace].
	UID       uint32
	Name      string
	Namespace ID
	// Peer is the PID that created the Unix socket at the other end. It is 0 if that is unknown, or outside brood's
	// PID namespace.
	Peer int
	// FromBrood says that the process's socket has the [SocketSignature].
	FromBrood bool
	// Connection pairs an answer with its request.
	Connection uint64
	// Head is the start of what was written, or for a Connect the socket's path. It may hold secrets, and is valid
	// only during the Sink's call.
	Head []byte
	// Server is what a Dial has reached. For a Listen it has only the port.
	Server netip.AddrPort
}

// Step is a part of an exchange with an engine.
type Step uint8

// The steps must be in the order of their kinds in bpf/c/records.h.
const (
	// Connect is a connection to a Unix socket.
	Connect Step = iota
	// Request and Answer are writes on a Unix socket whose name ends in docker.sock.
	Request
	Answer
	// Dial is an established TCP connection, and Listen a new TCP listener.
	Dial
	Listen
	// ForeignStart is a container that has begun on the host. Only polling reports it, and it has no Process.
	ForeignStart
)
