package event

// One brood can act inside a job that another brood tracks, or clean up after it. It marks those actions with a
// signature, so that the other can recognise them. Its name would not do: users rename and copy binaries.
const (
	// KillSignature is the si_errno of a SIGKILL that brood sends.
	KillSignature = 0x62726f6f
	// WitnessExitSignal, which is SIGURG, is what brood's signal witnesses send to their parent in place of SIGCHLD.
	// They are a part of brood, and no job counts them.
	WitnessExitSignal = 23
	// SocketSignature begins the abstract name of brood's end of a connection to Docker.
	SocketSignature = "@brood::"
)
