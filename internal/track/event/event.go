// Package event defines the events that a source reports about processes, and the identity of a process. It is all
// that the sources and the model have in common.
package event

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"syscall"
)

// Time is nanoseconds on the boot clock of brood's time namespace.
type Time int64

// ID identifies a process (a thread group) until the next boot. It stays the same through an exec, and its start time
// distinguishes processes that reuse a PID. The zero ID means no process.
type ID struct {
	// PID is the number that brood's /proc shows.
	PID   int
	Start Time
}

// String returns the process's id in reports: its PID and its start.
func (id ID) String() string {
	var buf [40]byte
	pid := append(strconv.AppendInt(buf[:0], int64(id.PID), 10), '-')
	return string(strconv.AppendUint(pid, uint64(id.Start), 10))
}

// ParseID is the reverse of [ID.String].
func ParseID(s string) (ID, error) {
	pidDigits, startDigits, _ := strings.Cut(s, "-")
	pid, pidErr := strconv.ParseUint(pidDigits, 10, 31)
	// A start before the zero of a time namespace is negative, and String writes it as unsigned.
	start, startErr := strconv.ParseUint(startDigits, 10, 64)
	if pidErr != nil || startErr != nil || pid == 0 {
		return ID{}, fmt.Errorf("%.48q is not the id of a process", s)
	}
	return ID{int(pid), Time(start)}, nil
}

// Compare orders processes by start time, oldest first, and then by PID.
func (id ID) Compare(other ID) int {
	return cmp.Or(cmp.Compare(id.Start, other.Start), cmp.Compare(id.PID, other.PID))
}

// Usage is an amount of memory in bytes.
type Usage struct {
	RSS uint64
	// Private is anonymous RSS plus swap.
	Private uint64
}

// Space is the memory of an address space, in bytes. Several processes can share one.
type Space struct {
	// ID is never reused. It is zero when memory is unknown.
	ID        uint64
	Now, Peak Usage
	// Stack is the address at which its stack starts, or zero if that is unknown. A fork keeps it and an exec chooses
	// a new one, so spaces that share private pages have the same.
	Stack uint64
	// Swap is included in Now.Private.
	Swap uint64
	// Charged changes with each physical page that the space allocates or frees. Unlike Now, it includes the pages
	// that are copied after a fork. Only its changes are meaningful.
	Charged int64
	// Step is how far Charged and Now.Private can move before the next event. It is zero if nothing bounds that.
	Step uint64
	// LazilyFreed is the total that the space has given back with MADV_FREE. It may have used those pages again.
	LazilyFreed uint64
	// Unnamed is the total of the shared memory that it has added to files for which no [File] event comes.
	Unnamed int64
}

// Image is what a process runs.
type Image struct {
	Name, Executable string
	// Directory is the working directory at the exec. It is set only if the executable's name ends in ".test".
	Directory string
	// Args is as in /proc/PID/cmdline, and valid only during the Sink's call.
	Args []byte
	// Retitled says that the process may have overwritten Args.
	Retitled bool
	// Profile is the --user-data-dir of a retitled process. It is empty if it cannot be read with certainty.
	Profile string
	// Truncated says that Args is incomplete.
	Truncated bool
	// Cut says that the reason was a lack of room in the kernel's ring.
	Cut bool
}

// Fork is the creation of a process. If its Space has the same ID as the creator's, they share one address space.
type Fork struct {
	At               Time
	Process, Creator ID
	// Thread is the creator's thread that made the call.
	Thread int
	UID    uint32
	Space  Space
	// Nesting is set only by a source that follows the whole host.
	Nesting *Nesting
}

// Found is a running process that a scan or a poll has found. It may have been reported before.
type Found struct {
	At      Time
	Process ID
	// Ancestor is to be used if Parent is zero, or was never reported.
	Parent, Ancestor ID
	// Adopted says that the creator is unknown, and that Parent is only the current parent.
	Adopted bool
	// Forked says that it has not exec'd, and so may still share pages with its relatives.
	Forked bool
	UID    uint32
	Space  Space
	// Nesting is as in Fork.
	Nesting *Nesting
	// Image is nil if it could not be read.
	Image *Image
}

// Exec is a process that has replaced its program and its address space.
type Exec struct {
	At      Time
	Process ID
	UID     uint32
	Space   Space
	Image   Image
	// MountNamespace is the inode number of its mount namespace, or 0 if that is unknown.
	MountNamespace uint64
}

// Title is the current command line of a process, which it may have changed without an exec.
type Title struct {
	At      Time
	Process ID
	// Name, Args and Cut are as in Image.
	Name string
	Args []byte
	Cut  bool
}

// Memory is a change in the size of an address space.
type Memory struct {
	At    Time
	Space Space
	// Ended says that the space is being torn down, and these are its last figures.
	Ended bool
}

// Freed gives bounds on the bytes of physical memory that the teardown of a space has freed. It comes after the end
// of the space, and only for a large one.
type Freed struct {
	At          Time
	Space       uint64
	Least, Most uint64
}

// File is the state of a file in memory that a tracked process has added pages to. Those are the files of ramfs and
// of tmpfs, which also backs memfds, shared anonymous mappings and System V segments. The amounts are in bytes.
type File struct {
	At Time
	// ID is used again after an event with nothing Held, which is the last about a file.
	ID uint64
	// Added is the total that tracked processes have added. Its rise since the last event is all due to Adder,
	// which may have just ended.
	Added uint64
	Adder ID
	// Freed is the total that anyone has freed since the first event, and Held is what the file has now.
	Freed, Held uint64
	// Late says that the rise of Freed happened at an unknown time since the last event.
	Late bool
}

// Kill is a SIGKILL that has been sent to a process, or another signal that a process has sent to it and that may end
// it. The recipient may also be the launcher of a job, which need not be tracked.
type Kill struct {
	At      Time
	Process ID
	Signal  syscall.Signal
	// Sent says that Sender asked for the signal. Otherwise the kernel sent it, and Sender is only the process in
	// which the kernel was running.
	Sent   bool
	Sender Sender
	// FromBrood says that the signal has the [KillSignature].
	FromBrood bool
	// OwnLimit says that the kernel was running in the victim, as it is when it enforces a limit on CPU time.
	// CgroupFull says that the victim's cgroup was at its memory limit. The OOM killer can cause either.
	OwnLimit, CgroupFull bool
}

// Sender is the sender of a signal, which need not be tracked. Its PID is 0 if it is in an outer PID namespace.
type Sender struct {
	ID   ID
	Name string
	UID  uint32
	// Nesting is for the model to fill in.
	Nesting *Nesting
}

// Exit is the end of the last thread of a process.
type Exit struct {
	At      Time
	Process ID
	// Observed says that WaitStatus is known.
	Observed   bool
	WaitStatus uint32
	// Traced says that the kernel reported the exit as it happened, which
	// makes At, OOMVictim, UID and CPUTime known.
	Traced    bool
	OOMVictim bool
	UID       uint32
	// CPUTime is the least that it has used. The [Thread] events have the rest.
	CPUTime
	// Space is zero if the last figures are unknown, or came in a Memory event.
	Space Space
	// Lossy says that a [Loss] names this process. The Loss may arrive after the Exit.
	Lossy bool
	// Refusals has the last value of [Refusal.Total] for each resource.
	Refusals [Resources]uint32
	// Symptom is the last that it has given, and OwnExit says that the same thread went on to end the process.
	Symptom Symptom
	OwnExit bool
	// Fault is the signal of its last fault or abort, or 0. It may have recovered from that.
	Fault syscall.Signal
}

// Cause is a way to lose events.
type Cause uint8

const (
	RingFull   Cause = iota // the kernel's ring had no room for the event
	MapFull                 // the kernel's table had no room for the process
	RunSkipped              // the kernel did not run the hook

	// Causes is the number of causes.
	Causes = int(iota)
)

// Loss counts events that will never come.
type Loss struct {
	Cause Cause
	Count uint64
	// Account is the process that the events were about, or an ancestor of it. It is zero if they can have been about
	// any process.
	Account ID
}

// Sink receives events in the order in which they happened.
type Sink interface {
	Fork(Fork)
	Found(Found)
	Exec(Exec)
	Title(Title)
	Memory(Memory)
	Freed(Freed)
	File(File)
	Kill(Kill)
	Refusal(Refusal)
	Descriptors(Descriptors)
	Mark(Mark)
	Traffic(Traffic)
	CPU(CPU)
	Thread(Thread)
	Exit(Exit)
	Loss(Loss)
}
