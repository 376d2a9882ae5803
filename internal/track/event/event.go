// Package event holds the facts that a source reports about processes.
package event

import (
	"fmt"
	"strconv"
	"strings"
)

// Time is nanoseconds on the boot clock of brood's time namespace.
type Time int64

// ID names a thread group for ever. It survives exec, and its start time tells
// apart the holders of one PID. The zero ID names nobody.
type ID struct {
	// PID is the number that brood's /proc shows.
	PID   int
	Start Time
}

// String returns the process's id in reports: its PID and its start.
func (id ID) String() string {
	var buf [40]byte
	return string(strconv.AppendUint(append(strconv.AppendInt(buf[:0], int64(id.PID), 10), '-'), uint64(id.Start), 10))
}

// ParseID is the reverse of [ID.String].
func ParseID(s string) (ID, error) {
	pidDigits, startDigits, _ := strings.Cut(s, "-")
	pid, pidErr := strconv.ParseUint(pidDigits, 10, 31)
	start, startErr := strconv.ParseUint(startDigits, 10, 64) // A start before a time namespace's zero wraps around.
	if pidErr != nil || startErr != nil || pid == 0 {
		return ID{}, fmt.Errorf("%.48q is not the id of a process", s)
	}
	return ID{int(pid), Time(start)}, nil
}

// Compare orders processes by age.
func (id ID) Compare(other ID) int {
	switch {
	case id.Start < other.Start:
		return -1
	case id.Start > other.Start:
		return 1
	}
	return id.PID - other.PID
}

// Usage is an amount of memory in bytes.
type Usage struct {
	RSS uint64
	// Private is anonymous RSS plus swap.
	Private uint64
}

// Space is the state of an address space, which processes can share.
type Space struct {
	// ID is never reused. It is zero when memory is unknown.
	ID        uint64
	Now, Peak Usage
	// Swap is a part of Now.Private.
	Swap uint64
	// Charged moves by each physical page that the space makes or frees, so also by
	// a copy after a fork. Only its changes mean anything.
	Charged int64
}

// Image is what a process runs.
type Image struct {
	Name, Executable string
	// Args is as in /proc/PID/cmdline, and valid only during the Sink's call.
	Args []byte
	// Retitled says that the process may have overwritten Args.
	Retitled bool
	// Profile is the --user-data-dir of a retitled process, as far as it is certain.
	Profile string
	// Truncated says that Args is not whole.
	Truncated bool
	// Cut says why: only its start was taken, as the ring ran short.
	Cut bool
}

// Fork is the creation of a process. If its Space is the creator's, they share it.
type Fork struct {
	At               Time
	Process, Creator ID
	// Thread is the creator's thread that made the call.
	Thread int
	UID    uint32
	Space  Space
	// Nesting is told only by a source that follows the whole host.
	Nesting *Nesting
}

// Found is a process that was come upon alive. It may be known already.
type Found struct {
	At      Time
	Process ID
	// Ancestor stands in for a Parent that is zero or was never reported.
	Parent, Ancestor ID
	// Adopted says that the creator is unknown, and Parent only the current one.
	Adopted bool
	// Forked says that it has not exec'd, and so still shares its parent's pages.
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
	// Mounts tells its mount namespace from the others that exist. It is 0 if unknown.
	Mounts uint64
}

// Title is the current command line of a process that has not exec'd.
type Title struct {
	At      Time
	Process ID
	// Name, Args and Cut are as in Image.
	Name string
	Args []byte
	Cut  bool
}

// Memory is a step in the size of an address space.
type Memory struct {
	At    Time
	Space Space
	// Ended says that these were its last figures before the teardown.
	Ended bool
}

// Freed is how many bytes of physical memory the teardown of a space has freed.
// It follows the space's end, for a large space that may have shared pages.
type Freed struct {
	At          Time
	Space       uint64
	Least, Most uint64
}

// Shared is a change in shared memory: the pages of tmpfs, which also backs
// memfds, shared anonymous mappings and System V segments.
type Shared struct {
	At Time
	// Process has made or freed Change bytes. It may have just ended, or be zero.
	Process ID
	Change  int64
	// FileBorn is not zero if the freed pages may be as old as their file. It is that
	// file's birth, in nanoseconds of the Unix epoch. No job that began later made them.
	FileBorn int64
	// Limit is more than any open job can have, whoever has freed its pages.
	Limit uint64
}

// Kill is a SIGKILL on its way to a process.
type Kill struct {
	At      Time
	Process ID
	// Sent says that Sender asked for it. Otherwise it is the kernel's, which only ran in that process.
	Sent   bool
	Sender Sender
	// FromBrood says that the signal bears the [KillSignature].
	FromBrood bool
	// OwnLimit says that the kernel ran in the victim, as it does for a limit on CPU time.
	// CgroupFull says that the victim's cgroup was at its limit. The OOM killer can cause either.
	OwnLimit, CgroupFull bool
}

// Sender is a process that may be tracked or not. Its PID is 0 if it is in an outer namespace.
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
	// makes At, OOMVictim, UID and CPU known.
	Traced    bool
	OOMVictim bool
	UID       uint32
	// CPU is in nanoseconds.
	CPU int64
	// Space is zero if a Memory event gave the last figures, or nothing did.
	Space Space
	// Lossy says that events were lost on this process's account.
	Lossy bool
}

// Cause is a way to lose events.
type Cause uint8

// The causes.
const (
	RingFull Cause = iota
	MapFull
	RunSkipped

	// Causes is the number of causes.
	Causes = int(iota)
)

// Loss counts events that will never come.
type Loss struct {
	Cause Cause
	Count uint64
	// Account is the process that the events were about, or an ancestor of it.
	// It is zero if they could have been about any process.
	Account ID
}

// Sink takes events in the order in which they happened.
type Sink interface {
	Fork(Fork)
	Found(Found)
	Exec(Exec)
	Title(Title)
	Memory(Memory)
	Freed(Freed)
	Shared(Shared)
	Kill(Kill)
	Mark(Mark)
	Traffic(Traffic)
	Exit(Exit)
	Loss(Loss)
}
