package procfs

import (
	"cmp"
	"errors"
	"fmt"
)

var (
	// ErrGone is matched by every error that means that a process does not
	// exist, or no longer does.
	ErrGone = errors.New("no such process")

	// ErrEmptySet reports a set without members.
	ErrEmptySet = errors.New("the set has no process")
)

// InvalidPIDError reports a number that no process can have, such as zero.
type InvalidPIDError struct{ PID int }

func (e *InvalidPIDError) Error() string {
	return fmt.Sprintf("%d is not a PID: PIDs run from 1 to %d", e.PID, maxPID)
}

// DuplicatePIDError reports a PID that a set names more than once.
type DuplicatePIDError struct{ PID int }

func (e *DuplicatePIDError) Error() string {
	return fmt.Sprintf("duplicate PID %d: a set names each process once", e.PID)
}

// SetTooLargeError reports a set of more than [MaxSetSize] members.
type SetTooLargeError struct{ Size int }

func (e *SetTooLargeError) Error() string {
	return fmt.Sprintf("too many PIDs: the set has %d, and the limit is %d", e.Size, MaxSetSize)
}

// IdentityError reports that a PID names another process than the one that a
// [Member] is bound to.
type IdentityError struct {
	PID       int
	WantTicks uint64
	GotTicks  uint64
}

func (e *IdentityError) Error() string {
	return fmt.Sprintf("process %d: identity changed: it started at tick %d, not %d", e.PID, e.GotTicks, e.WantTicks)
}

// NotResidentError reports a process without resident memory, such as a
// zombie or a kernel thread.
type NotResidentError struct{ PID int }

func (e *NotResidentError) Error() string {
	return fmt.Sprintf("process %d: not resident: it holds no memory, as a zombie or a kernel thread does", e.PID)
}

// MalformedError reports a file that is not as the kernel writes it.
type MalformedError struct {
	PID    int
	File   string // relative to the process's directory
	Field  string // empty if the error is about the whole file
	Reason string
}

func (e *MalformedError) Error() string {
	subject := cmp.Or(e.Field, "the file")
	return fmt.Sprintf("process %d: malformed %s: %s %s", e.PID, e.File, subject, e.Reason)
}

// OverflowError reports a sum of bytes that does not fit 64 bits.
type OverflowError struct {
	PID int // the process whose bytes no longer fitted
}

func (e *OverflowError) Error() string {
	return fmt.Sprintf("process %d: the sum of bytes overflows 64 bits", e.PID)
}

// UnknownRootError reports that the root of a tree does not exist. It matches
// [ErrGone].
type UnknownRootError struct{ PID int }

func (e *UnknownRootError) Error() string {
	return fmt.Sprintf("unknown root %d: %v", e.PID, ErrGone)
}

func (e *UnknownRootError) Unwrap() error { return ErrGone }

// TreeTooLargeError reports a tree of more than [MaxTreeSize] members.
type TreeTooLargeError struct{ Root int }

func (e *TreeTooLargeError) Error() string {
	return fmt.Sprintf("too many processes: the tree of %d exceeds the limit of %d", e.Root, MaxTreeSize)
}

// malformed returns a parser's error. The caller of the parser fills in the
// process and the file.
func malformed(field, reason string) error {
	return &MalformedError{Field: field, Reason: reason}
}
