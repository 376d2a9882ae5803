package model

import (
	"cmp"
	"maps"
	"slices"

	"github.com/brood/brood/internal/classify/browser"
	"github.com/brood/brood/internal/classify/program"
	"github.com/brood/brood/internal/track/event"
	"github.com/brood/brood/internal/track/model/cpu"
)

// Process is a copy of the model's record of one process.
type Process struct {
	// Parent and Browser are zero if it has none.
	ID, Parent, Browser event.ID
	Program             *program.Program
	Nesting             *event.Nesting
	// Container is set only in a snapshot, and points into its ContainerList.
	Container *Container
	// Mark is the innermost mark at its birth, and PeakMark the one at its private peak. Either
	// may be nil. They differ, for example, for a renderer that Chromium started in advance.
	Mark, PeakMark *string
	// Peak is known if Measured.
	Peak event.Usage
	// Time is known if Timed. In a snapshot, it counts from the job's start.
	Time cpu.Time
	// Exit is known if Ended.
	Exit Exit
	Role browser.Role
	// Family is set if Role is.
	Family browser.Family

	Measured, Timed, Ended, Crashed bool
	// Adopted says that it ran before the job began. Outside a snapshot, it means before the tracker began.
	Adopted bool
	// ParentInferred says that Parent is an ancestor, but may not be the creator.
	ParentInferred bool
	Leaked, Kept   bool
}

func (p *process) view() Process {
	v := Process{
		ID: p.id, Program: p.program, Nesting: p.nesting, Peak: p.peak, Exit: p.exit, Role: p.role,
		Time: p.time, Timed: p.timed, Measured: p.measured, Ended: p.live == nil, Crashed: p.crashed(),
		Adopted: p.adopted, ParentInferred: p.parentIsAncestor || p.creatorUnknown && !p.adopted,
	}
	if p.role != browser.NoRole {
		v.Family = p.family()
	}
	if p.parent != nil {
		v.Parent = p.parent.id
	}
	if p.browser != nil {
		v.Browser = p.browser.root.id
	}
	return v
}

// memberView returns a process as a member of this job. It refers only to listed processes.
func (j *Job) memberView(p *process, listed listing) Process {
	v := p.view()
	v.Adopted = j.adopted[p]
	v.Time = j.timeOf(p)
	v.ParentInferred = p.parentIsAncestor || p.creatorUnknown && !v.Adopted
	if p == j.root {
		v.Parent, v.ParentInferred = event.ID{}, false
	} else if p.parent != j.root {
		if parent := cmp.Or(listed.nearest(p.parent), j.root); parent != p.parent {
			v.Parent, v.ParentInferred = parent.id, true
		}
	}
	if p.browser != nil && !listed.has(p.browser.root) {
		v.Browser = event.ID{}
	}
	v.Mark, v.PeakMark = p.birthMarks.nameIn(j), p.peakMarks.nameIn(j)
	return v
}

// Live is a live process, with its creator and its jobs.
type Live struct {
	Process
	// Now is its usage as of the last event. If several processes use one address space, only one has it.
	Now event.Usage
	// Creator is nil if the process has no known parent.
	Creator *Process
	// BrowserNesting is the Nesting of its Browser.
	BrowserNesting *event.Nesting
	// Jobs is ordered from the outermost.
	Jobs []Membership
}

// Membership identifies a job that a process is in, or that left it running.
type Membership struct {
	Spec
	Open    bool
	Started event.Time
}

// Memberships returns copies that stay valid when the model changes.
func Memberships(jobs []*Job) (all []Membership) {
	for _, job := range jobs {
		all = append(all, Membership{job.Spec, job.open, job.started})
	}
	return all
}

// Live returns every live process, oldest first.
func (m *Model) Live() []Live {
	all := make([]Live, 0, len(m.live))
	for _, p := range slices.SortedFunc(maps.Values(m.live), byAge) {
		l := Live{Process: p.view(), Jobs: Memberships(p.live.jobs)}
		if p.isFirstInSpace() && !p.live.space.Ended() {
			l.Now = p.live.space.Usage()
		}
		if p.parent != nil {
			l.Creator = new(p.parent.view())
		}
		if p.browser != nil {
			l.BrowserNesting = p.browser.root.nesting
		}
		all = append(all, l)
	}
	return all
}

// LiveIDs returns the ID of every live process, in no particular order.
func (m *Model) LiveIDs() []event.ID { return idsOf(slices.Collect(maps.Values(m.live))) }

// Lookup returns the live process with the given PID.
func (m *Model) Lookup(pid int) (Process, bool) {
	p := m.live[pid]
	if p == nil {
		return Process{}, false
	}
	return p.view(), true
}

// LookupIn is Lookup for a PID in the namespace of the given init process. The zero ID means brood's own namespace.
func (m *Model) LookupIn(init event.ID, pid int) (Process, bool) {
	if init == (event.ID{}) {
		return m.Lookup(pid)
	}
	for _, p := range m.live {
		if pid > 0 && p.nesting.PIDIn(init) == pid {
			return p.view(), true
		}
	}
	return Process{}, false
}
