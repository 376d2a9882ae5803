package model

import (
	"iter"
	"slices"

	"github.com/brood/brood/internal/classify/browser"
	"github.com/brood/brood/internal/classify/handoff"
	"github.com/brood/brood/internal/classify/program"
	"github.com/brood/brood/internal/track/event"
	"github.com/brood/brood/internal/track/lineage"
	"github.com/brood/brood/internal/track/model/cpu"
	"github.com/brood/brood/internal/track/model/memory"
)

// process is a live or finished process. It must stay small, since a job can list 200,000 of them.
type process struct {
	id      event.ID
	parent  *process
	browser *browserTree
	program *program.Program
	nesting *event.Nesting
	// task is nil unless it is in a container that a job counts, or may count later.
	task *task
	// birthMarks and peakMarks are the marks at its birth and at its private peak.
	birthMarks, peakMarks *markChain
	// live is nil once it has exited.
	live *running
	// peak starts again at each exec.
	peak event.Usage
	// time is known if timed.
	time cpu.Time
	exit Exit
	// death is nil unless it was sent a signal that may end it, or has ended abnormally.
	death *death

	// childWeight is the highest weight among its finished children.
	childWeight  uint64
	liveChildren int32
	// listCount is how many open jobs and unclaimed tasks list it as finished.
	listCount int16
	// claim is the role that its command line suggests, and role is the one that it was given.
	role             browser.Role
	claim            browser.Claim
	measured         bool // its memory is known
	timed            bool // its CPU time is known
	isDying          bool // it has exited, and the last of that time is still to come
	adopted          bool // it is older than the tracker
	creatorUnknown   bool // parent is only where it was found
	parentIsAncestor bool // the processes between it and parent were dropped
}

// running is the state that only a live process needs. Relatives share the
// slices, so those must be replaced and never modified.
type running struct {
	// jobs and scopes are ordered from the outermost. Closed jobs stay in the list.
	jobs   []*Job
	scopes []*scope
	// spans are all that were open around it at its birth.
	spans []*span
	space *addressSpace
	// files counts only the shared memory that it has added, for a scope that it may join later. It can be nil.
	files *memory.Ledger
	// formerBrowser is the browser that it was the root of before an exec.
	formerBrowser *browserTree
	// childAncestry caches the result of ancestryOfChildren.
	ancestry, childAncestry *ancestry

	cpu processCPU
	// workedAt is when a reading last showed more than a little work.
	workedAt event.Time

	// programSince is the time of its last exec, or else of its birth.
	programSince     event.Time
	programInherited bool // it still has its creator's program
	execed           bool // it is known to have called exec
	// mayLackType says that its arguments came from /proc, and claim no type. Chromium clears them to write a title.
	mayLackType bool
	// names adds what /proc showed to the names of its program. It is nil if /proc was not read.
	names *program.Names

	// kills has the signal of each number that would explain its end best.
	kills []*event.Kill
	// routineRefusals has the last routine refusal of each resource.
	routineRefusals []refusal
	descriptors     descriptorCount
	// refusedMemoryAt is the time of its last such refusal that was not routine.
	refusedMemoryAt event.Time
	// childRanOutOfMemory says that a runtime's last words in its output may be only a child's.
	childRanOutOfMemory bool

	// daemon is the one that its program hands work to, if any.
	daemon *handoff.Daemon
	// requestsSeen says that it has sent Docker a request on a socket whose traffic is followed.
	requestsSeen bool
	// isPause says that it has the command of Podman's pause process.
	isPause bool
	// startingTask and monitor are set in a container runtime, and in its forks until they enter the container.
	startingTask *task
	monitor      *monitor
}

func parentOf(p *process) *process { return p.parent }

func (p *process) ancestors() iter.Seq[*process] { return lineage.Ancestors(p, parentOf) }

// branchBelow returns the child of root that p is or descends from, or nil.
func (p *process) branchBelow(root *process) *process { return lineage.Branch(p, root, parentOf) }

func (p *process) descendsFrom(ancestor *process) bool { return p.branchBelow(ancestor) != nil }

func byAge(a, b *process) int { return a.id.Compare(b.id) }

func idsOf(processes []*process) []event.ID {
	ids := make([]event.ID, len(processes))
	for i, p := range processes {
		ids[i] = p.id
	}
	return ids
}

// appendCopy appends to a shared slice without modifying it.
func appendCopy[T any](shared []T, item T) []T { return append(slices.Clip(shared), item) }
