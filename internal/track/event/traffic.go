package event

// Traffic is something that a process does on a socket whose name ends in docker.sock.
// Anybody can make such a socket.
type Traffic struct {
	At      Time
	Step    Step
	Process ID
	UID     uint32
	// Peer is the PID that made the socket at the other end, or 0 if that is out of sight.
	Peer int
	// FromBrood says that the process's socket bears the [SocketSignature].
	FromBrood bool
	// Connection pairs an answer with its request.
	Connection uint64
	// Head is the start of what was written. It may hold secrets, and is valid only during the Sink's call.
	Head []byte
}

// Step is a part of an exchange with Docker.
type Step uint8

// The steps, in the order of their kinds in bpf/c/records.h. A Connect has neither a Connection nor a Head.
const (
	Connect Step = iota
	Request
	Answer
)
