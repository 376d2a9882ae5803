package report

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"syscall"

	"github.com/brood/brood/internal/classify/browser"
)

// Death is a member that ended badly.
type Death struct {
	Process string `json:"process"`
	Cause   Cause  `json:"cause"`
	// Scope is "cgroup" or "host" for the cause OOM, if that is known.
	Scope string `json:"scope,omitempty"`
	// Sender is nil unless the cause is Killed and the reader may see the sender.
	Sender *Sender `json:"sender"`
	// Mark is the innermost that applied at the end.
	Mark string `json:"mark,omitempty"`
}

// Cause is why a process ended badly.
type Cause string

// The causes.
const (
	Fault  Cause = "fault"
	OOM    Cause = "oom"
	Limit  Cause = "limit"
	Killed Cause = "killed"
)

// The scopes of an OOM kill.
const (
	CgroupScope = "cgroup"
	HostScope   = "host"
)

// Sender is the process outside the job that sent a SIGKILL.
type Sender struct {
	PID  int    `json:"pid"`
	Name string `json:"name"`
	// NamespacePID is as in a Process, and 0 for a sender outside the container.
	NamespacePID int `json:"namespace_pid,omitempty"`
}

// DeathCount returns how many members are known to have ended badly.
func (r *Report) DeathCount() int {
	return max(*cmp.Or(r.Totals.Deaths, new(int)), len(r.Deaths), r.Totals.Crashed)
}

// How says what ended the process: "was killed by earlyoom (pid 7)".
func (d Death) How(p *Process) string {
	switch {
	case d.Cause == OOM && d.Scope == CgroupScope:
		return "was OOM-killed at its cgroup's limit"
	case d.Cause == OOM && d.Scope == HostScope:
		return "was OOM-killed as the host ran out of memory"
	case d.Cause == Killed && d.Sender != nil:
		return fmt.Sprintf("was killed by %s (pid %d)", Shorten(cmp.Or(d.Sender.Name, "a process"), nameRunes), d.Sender.PID)
	case d.Cause == Killed:
		return "was killed from outside the job"
	case p.Exit == nil:
		return "died"
	case d.Cause == Limit && p.Exit.isSignal(syscall.SIGXFSZ):
		return "ran into its limit on file size"
	case d.Cause == Limit:
		return "ran into its limit on CPU time"
	case d.Cause == Fault && p.Exit.Code != nil:
		return "aborted in its sandbox"
	}
	return p.Exit.How()
}

// When continues How: " at 1.2 s".
func (Death) When(p *Process) string {
	if p.Exit == nil {
		return ""
	}
	return At(p.Exit.At)
}

// Where names the mark at the end or, as an older report lacks that, at the peak.
func (d Death) Where(p *Process) string { return cmp.Or(InMark(d.Mark), p.PeakedIn()) }

// Fate is all three.
func (d Death) Fate(p *Process) string { return d.How(p) + d.When(p) + d.Where(p) }

func (e *Exit) isSignal(signal syscall.Signal) bool {
	return e.Signal != nil && *e.Signal == int(signal)
}

// leastHeap is less than node or a JVM holds at any heap limit that people set.
const leastHeap = 32 << 20

// LooksOutOfHeap reports whether node or a JVM aborted near its peak. At the heap's limit node
// does so after a last collection, and a JVM if it was told to crash then.
func (p *Process) LooksOutOfHeap() bool {
	exit, peak := p.Exit, p.PeakPrivateBytes
	if exit == nil || !exit.isSignal(syscall.SIGABRT) || exit.PrivateBytes == nil || peak == nil || p.Program == nil {
		return false
	}
	return slices.Contains([]string{"node", "nodejs", "java"}, path.Base(p.Executable)) && *peak >= leastHeap && *exit.PrivateBytes >= *peak-*peak/3
}

// endedOfFault also knows the exit codes of a browser's sandbox.
func (p *Process) endedOfFault() bool {
	var status syscall.WaitStatus
	switch exit := p.Exit; {
	case exit == nil:
	case exit.Signal != nil:
		status = syscall.WaitStatus(*exit.Signal & maxSignal)
	case exit.Code != nil:
		status = syscall.WaitStatus(*exit.Code & 0xff << 8)
	}
	return browser.IsFault(status, browser.ParseRole(string(p.Role)))
}

// deriveDeaths lists those that the exits in an older report imply. They do not
// tell of a SIGKILL's sender, so the total stays unknown.
func deriveDeaths(r *Report) {
	for i := range r.Processes {
		p := &r.Processes[i]
		death := Death{Process: p.ID}
		switch exit := p.Exit; {
		case exit == nil:
			continue
		case exit.OOMKilled != nil && *exit.OOMKilled:
			death.Cause = OOM
		case p.endedOfFault() || p.Crashed:
			death.Cause = Fault
		case exit.isSignal(syscall.SIGXCPU) || exit.isSignal(syscall.SIGXFSZ):
			death.Cause = Limit
		default:
			continue
		}
		r.Deaths = append(r.Deaths, death)
	}
}
