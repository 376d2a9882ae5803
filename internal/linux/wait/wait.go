package wait

import (
	"cmp"
	"fmt"
	"slices"
	"syscall"
	"time"
)

// Activity is what one process does.
type Activity struct {
	// State is empty if it is unknown.
	State State
	// CPUs is how many it has used since the [Baseline]. It is nil without one.
	CPUs *float64
	// StopSignal is the signal that suspended it, or 0 if that is unknown. IsTraced says that a debugger did.
	StopSignal syscall.Signal
	IsTraced   bool
	// Waits is nil if none could be read. Unknown says why it is nil or incomplete.
	Waits   []Wait
	Unknown string
	// Ports lists the TCP ports on which it listens, in order. It is nil if they are unknown.
	Ports []uint16
	// HoldsOutput says whether it can write to one of [Options.Outputs]. It is nil if that is unknown.
	HoldsOutput *bool
}

// State says whether a process makes use of a CPU.
type State string

// A busy process uses a CPU, or would if it got one.
const (
	Busy      State = "busy"
	Waiting   State = "waiting"
	Suspended State = "suspended"
)

// Kind is what kind of thing a process waits for.
type Kind string

// Thread stands for a futex, and for all else that only the process's other threads can end.
const (
	Child      Kind = "child"
	PipeRead   Kind = "pipe_read"
	PipeWrite  Kind = "pipe_write"
	Lock       Kind = "lock"
	Connection Kind = "connection"
	Listener   Kind = "listener"
	Input      Kind = "input"
	Disk       Kind = "disk"
	Timer      Kind = "timer"
	Thread     Kind = "thread"
)

// Wait is one thing that a process waits for.
type Wait struct {
	On Kind
	// Detail is a path, an address, a port, or the name of a standard stream. It may be empty.
	Detail string
	// PIDs lists, in order, the processes that could end the wait. Outsiders describes those that are not members.
	PIDs      []int
	Outsiders []Outsider
	Flags
	// Socket is the inode of a TCP socket.
	Socket uint64
	// Silent is how long a TCP connection has carried no data.
	Silent *time.Duration
	// Unread counts the bytes that have reached the other end of a socket, and have not been read there.
	Unread uint32
}

// Flags qualify a [Wait].
type Flags struct {
	// Main says that the first thread has the wait, and Polled that a thread watches it among others.
	Main, Polled bool
	// HasTimeout says that the system call will return by itself.
	HasTimeout bool
	// IsNew says that the first thread has run since the [Baseline], and so has not been blocked in this wait for long.
	IsNew bool
	// PIDsIncomplete says that a member which is not listed may be able to end the wait.
	PIDsIncomplete bool
	// Opening says that nobody has yet accepted the connection, or opened the other end of the FIFO.
	Opening bool
	// Accepted says that the process is the server of the connection.
	Accepted bool
	// Sending says that it waits for room to send, and Unanswered that nothing has come since it last sent.
	Sending, Unanswered bool
}

// Outsider is a process that holds a lock, and is no member.
type Outsider struct {
	PID  int
	Name string
	UID  uint32
	// NamespacePID is its PID in the PID namespace of the process that waits, or 0 if it is not in that.
	NamespacePID int
}

// These bound the size of an Activity. A process's children are always all listed, as each has only one parent.
const (
	maxWaits   = 64
	maxHolders = 32
)

// tidy merges equal waits, and puts those first that say most. It returns how many it had to leave out.
func tidy(waits []Wait) (kept []Wait, omitted int) {
	compare := func(a, b Wait) int {
		return cmp.Or(
			cmp.Compare(a.rank(), b.rank()), cmp.Compare(a.On, b.On), cmp.Compare(a.Detail, b.Detail),
			slices.Compare(a.PIDs, b.PIDs), cmp.Compare(a.Socket, b.Socket),
		)
	}
	slices.SortStableFunc(waits, compare)
	kept = make([]Wait, 0, min(len(waits), maxWaits))
	for i, w := range waits {
		switch {
		case i > 0 && compare(waits[i-1], w) == 0:
			if last := &kept[len(kept)-1]; omitted == 0 {
				last.HasTimeout = last.HasTimeout || w.HasTimeout
				last.Unread = max(last.Unread, w.Unread)
			}
		case len(kept) == maxWaits:
			omitted++
		default:
			kept = append(kept, w)
		}
	}
	return kept, omitted
}

// rank is lowest for the call that the first thread is blocked in, and highest for a server's idle clients.
func (w *Wait) rank() (rank int) {
	isIdle := w.Polled && !w.Sending && (w.Accepted || !w.Unanswered) && (w.On == Connection || w.On == PipeRead)
	for _, isLater := range []bool{isIdle && w.Accepted, isIdle, !w.Main, w.Polled} {
		rank *= 2
		if isLater {
			rank++
		}
	}
	return rank
}

// The reasons for [Activity.Unknown].
const (
	reasonDenied  = "brood may not inspect the process"
	reasonHidden  = "the process is closed to the job's user"
	reasonNoCalls = "brood may not read its system calls, so it may have more waits"
	reasonCompat  = "it is a 32-bit program, so it may have more waits"
	reasonBlocked = "its files in /proc do not answer"
	reasonLate    = "there was no time to read it"
	reasonFile    = "a thread waits for a kind of file that brood does not know"
	reasonPeers   = "brood cannot find the other ends of its Unix sockets"
	reasonWatched = "brood could not read what a thread polls"
)

func reasonCall(number int) string {
	return fmt.Sprintf("a thread waits in system call %d, which brood does not know", number)
}

func reasonOmitted(count int) string { return fmt.Sprintf("%d more waits are not listed", count) }
