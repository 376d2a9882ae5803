package event

// One brood can run in, or clean up after, a job that another tracks. It signs what it
// does there, because a program's name proves nothing: users rename and copy binaries.
const (
	// KillSignature is the si_errno of a SIGKILL that brood sends.
	KillSignature = 0x62726f6f
	// SocketSignature begins the abstract name of brood's end of a connection to Docker.
	SocketSignature = "@brood::"
)
