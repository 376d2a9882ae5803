package model

import (
	"iter"
	"slices"
	"syscall"

	"github.com/brood/brood/internal/classify/browser"
	"github.com/brood/brood/internal/classify/handoff"
	"github.com/brood/brood/internal/classify/program"
	"github.com/brood/brood/internal/track/event"
	"github.com/brood/brood/internal/track/lineage"
)

// process is kept small: a job holds 200,000 finished ones.
type process struct {
	id      event.ID
	parent  *process
	browser *browserTree
	program *program.Program
	nesting *event.Nesting
	// task is nil unless it is in a container that a job counts, or may come to.
	task *task
	// span and peakSpan are the innermost marks at its birth and at its private peak.
	span, peakSpan *span
	run            *running
	peak           event.Usage
	exit           Exit
	// death is nil unless it was sent a SIGKILL, or has ended badly.
	death *death

	// childWeight is the weight of its most notable finished child.
	childWeight  uint64
	liveChildren int32
	listings     int16 // how many open jobs list it as finished
	role         browser.Role
	claim        browser.Claim
	measured     bool
	adopted      bool // older than the tracker
	uncertain    bool // its creator was not seen
	skipped      bool // its creator was forgotten, and parent is an ancestor
}

// running is what only a live process needs. The slices are shared with
// relatives, and so are replaced and never changed.
type running struct {
	jobs       []*Job
	scopes     []*scope
	spans      []*span // the marks at its birth
	space      *space
	wasBrowser *browserTree
	// below is what its children get as their ancestry.
	ancestry, below *ancestry
	// since is the time of its last exec, or else of its birth.
	since event.Time
	// made is the shared memory that it has made, less what it has freed.
	made      int64
	inherited bool // its program is still its creator's
	execed    bool // it is known to have run a program of its own
	// names adds what /proc showed to those of its program, if that was ever read.
	names *program.Names
	// asks is the daemon that its program hands work to.
	asks *handoff.Daemon
	// followed says that it has asked on a socket whose traffic is seen.
	followed bool
	// starting and monitor are set in a container's runtime, and in what it forks until that is in the container.
	starting *task
	monitor  *monitor
}

// Exit is how a process ended.
type Exit struct {
	// At is when the end was noticed, unless Traced.
	At event.Time
	// CPU is in nanoseconds.
	CPU    int64
	Usage  event.Usage
	Status syscall.WaitStatus
	// Observed says that Status is known; Traced that At, CPU and OOMKilled
	// are; and Measured that Usage is.
	Observed, Traced, Measured bool
	OOMKilled                  bool
}

func (m *Model) recordExit(p *process, e event.Exit) {
	status := syscall.WaitStatus(e.WaitStatus)
	p.exit = Exit{
		At: m.now, CPU: e.CPU, Status: status, Observed: e.Observed, Traced: e.Traced,
		// The kernel also marks a process that was on its way out already.
		OOMKilled: e.OOMVictim && status.Signal() == syscall.SIGKILL,
	}
	if e.Traced {
		p.program = m.programOf(p, e.UID)
	}
	if e.Space.ID != 0 {
		if s := p.run.space; s != nil && s.id == e.Space.ID {
			m.resize(s, e.Space)
		} else {
			m.moveTo(p, e.Space, nil)
		}
	}
	// After a loss, an ended space may be one from before an unseen exec.
	if s := p.run.space; s != nil && (e.Space.ID != 0 || s.ended && e.Traced && !e.Lossy) {
		p.exit.Usage, p.exit.Measured = s.now, true
	}
}

func creatorOf(p *process) *process { return p.parent }

func (p *process) ancestors() iter.Seq[*process] { return lineage.Ancestors(p, creatorOf) }

// branchBelow returns the child of root that p is or descends from, or nil.
func (p *process) branchBelow(root *process) *process { return lineage.Branch(p, root, creatorOf) }

// liveTree returns root and its live descendants by fork, oldest first.
func (m *Model) liveTree(root *process) []*process {
	return m.liveWhere(func(p *process) bool { return p == root || p.branchBelow(root) != nil && !p.isGraftedBelow(root) })
}

func (m *Model) liveWhere(keep func(*process) bool) []*process {
	var found []*process
	for _, p := range m.live {
		if keep(p) {
			found = append(found, p)
		}
	}
	slices.SortFunc(found, byAge)
	return found
}

func byAge(a, b *process) int { return a.id.Compare(b.id) }

// skipForgottenAncestors keeps a finished process from holding on to a chain of
// the dead, which a daemon that forks and exits in a loop would grow for ever.
// A live process always keeps its true creator.
func (p *process) skipForgottenAncestors() {
	for p.parent != nil && p.parent.run == nil && p.parent.listings == 0 {
		p.parent, p.skipped = p.parent.parent, true
	}
}

// with returns a new slice, since the old one is shared.
func with[T any](shared []T, item T) []T { return append(slices.Clip(shared), item) }
