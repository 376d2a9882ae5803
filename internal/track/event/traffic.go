package event

// Traffic is a connect or a write on a socket whose name ends in docker.sock. Any user can create such a socket, so
// the name does not prove that it is Docker's.
type Traffic struct {
	At      Time
	Step    Step
	Process ID
	UID     uint32
	// Peer is the PID that created the socket at the other end, or 0 if that is outside brood's PID namespace.
	Peer int
	// FromBrood says that the process's socket has the [SocketSignature].
	FromBrood bool
	// Connection pairs an answer with its request.
	Connection uint64
	// Head is the start of what was written. It may hold secrets, and is valid only during the Sink's call.
	Head []byte
}

// Step is a part of an exchange with Docker.
type Step uint8

// The steps must be in the order of their kinds in bpf/c/records.h. A Connect has no Connection and no Head.
const (
	Connect Step = iota
	Request
	Answer
)
