package event

import (
	"syscall"
	"time"
)

// AsksToStop reports whether a signal is one by which a runner or a person cancels a job.
func AsksToStop(sig syscall.Signal) bool {
	return sig == syscall.SIGHUP || sig == syscall.SIGINT || sig == syscall.SIGTERM
}

// SweepTime is how long a runner may take to signal all of a job's processes, as when it waits for each.
const SweepTime = 10 * time.Second
