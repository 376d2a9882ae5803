package report

import (
	"cmp"
	"fmt"
	"syscall"
)

// Death is a member that a fault, a limit or a process outside the job has ended.
type Death struct {
	Process string `json:"process"`
	Cause   Cause  `json:"cause"`
	// Scope is where memory has run out, if that is known.
	Scope string `json:"scope,omitempty"`
	// Signal is the fault that a runtime has turned into an exit code, or 0.
	Signal int `json:"signal,omitempty"`
	// Sender is nil unless the cause is Killed and the reader may see the sender.
	Sender *Sender `json:"sender"`
	// Mark is the innermost mark that was open at the death. It is empty for none, or if that is unknown.
	Mark string `json:"mark,omitempty"`
}

// Cause is why a process died.
type Cause string

const (
	Fault  Cause = "fault"
	OOM    Cause = "oom"
	Limit  Cause = "limit"
	Killed Cause = "killed"
	// OutOfMemory is an end at a runtime's heap limit, or for memory that the kernel has refused.
	OutOfMemory Cause = "memory"
)

// An OOM kill has one of the first two scopes. HeapScope goes with OutOfMemory, or with Fault if the runtime aborted.
const (
	CgroupScope = "cgroup"
	HostScope   = "host"
	HeapScope   = "heap"
)

// Sender is the process that sent a signal.
type Sender struct {
	PID  int    `json:"pid"`
	Name string `json:"name"`
	// NamespacePID is as in a Process, and 0 for a sender outside the container.
	NamespacePID int `json:"namespace_pid,omitempty"`
}

// Title names the sender: "earlyoom (pid 7)".
func (s *Sender) Title() string {
	return fmt.Sprintf("%s (pid %d)", cmp.Or(s.Name, "a process"), s.PID)
}

// DeathCount returns how many members are known to have died, including those that are not listed.
func (r *Report) DeathCount() int {
	return max(*cmp.Or(r.Totals.Deaths, new(int)), len(r.Deaths), r.Totals.Crashed)
}

// IsForMemory reports whether a runtime has given up for want of memory.
func (d Death) IsForMemory() bool { return d.Cause == OutOfMemory || d.Scope == HeapScope }

// How says what ended the process: "was killed by earlyoom (pid 7)".
func (d Death) How(p *Process) string {
	switch {
	case d.Cause == OOM && d.Scope == CgroupScope:
		return "was OOM-killed at its cgroup's limit"
	case d.Cause == OOM && d.Scope == HostScope:
		return "was OOM-killed as the host ran out of memory"
	case d.Cause == Killed && d.Sender != nil:
		return "was killed by " + d.Sender.Title()
	case d.Cause == Killed:
		return "was killed from outside the job"
	case p.Exit == nil:
		return "died"
	case d.Scope == HeapScope:
		return "ran out of heap and " + p.Exit.How()
	case d.Cause == OutOfMemory:
		return "ran out of memory and " + p.Exit.How()
	case d.Signal != 0:
		return "crashed with " + SignalName(d.Signal) + " and " + p.Exit.How()
	case d.Cause == Limit && p.Exit.isSignal(syscall.SIGXFSZ):
		return "ran into its limit on file size"
	case d.Cause == Limit:
		return "ran into its limit on CPU time"
	case d.Cause == Fault && p.Exit.Code != nil:
		return "aborted in its sandbox"
	}
	return p.Exit.How()
}

// When returns the time of the death, to follow [Death.How]: " at 1.2 s".
func (Death) When(p *Process) string {
	if p.Exit == nil {
		return ""
	}
	return At(p.Exit.At)
}

// Where names the death's mark. Without one, it names the mark in which the process peaked.
func (d Death) Where(index *Index) string {
	return cmp.Or(index.InMark(d.Mark), index.Process(d.Process).PeakedIn())
}

func (e *Exit) isOOMKill() bool { return e != nil && e.OOMKilled != nil && *e.OOMKilled }

func (e *Exit) isSignal(signal syscall.Signal) bool {
	return e.Signal != nil && *e.Signal == int(signal)
}
