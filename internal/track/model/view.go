package model

import (
	"maps"
	"slices"

	"github.com/brood/brood/internal/classify/browser"
	"github.com/brood/brood/internal/classify/program"
	"github.com/brood/brood/internal/track/event"
)

// Process is a copy of what the model knows of a process.
type Process struct {
	// Parent and Browser are zero for none.
	ID, Parent, Browser event.ID
	Program             *program.Program
	Nesting             *event.Nesting
	// Container is set only in a snapshot, and then one of its Containers.
	Container *Container
	// Mark is the innermost at its birth, and PeakMark at its private peak. They
	// differ for a renderer that Chromium started ahead of need. Nil is none.
	Mark, PeakMark *string
	// Peak is known if Measured.
	Peak event.Usage
	// Exit is known if Ended.
	Exit Exit
	Role browser.Role
	// Family is set if Role is.
	Family browser.Family

	Measured, Ended, Crashed bool
	// Adopted says that it ran before the job began or, outside a job, before the tracker.
	Adopted bool
	// ParentInferred says that Parent is an ancestor and perhaps not the creator.
	ParentInferred bool
	Leaked, Kept   bool
}

func (p *process) view() Process {
	v := Process{
		ID: p.id, Program: p.program, Nesting: p.nesting, Peak: p.peak, Exit: p.exit, Role: p.role,
		Measured: p.measured, Ended: p.run == nil, Crashed: p.crashed(),
		Adopted: p.adopted, ParentInferred: p.skipped || p.uncertain && !p.adopted,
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

// Live is a running process, with what is known of where it came from.
type Live struct {
	Process
	// Now is as of the last event. Of the sharers of an address space, one has it all.
	Now event.Usage
	// Creator is nil if the process has no known parent.
	Creator *Process
	// BrowserNesting is that of Browser.
	BrowserNesting *event.Nesting
	// Jobs is ordered from the outermost.
	Jobs []Membership
}

// Membership names a job that a process is in, or was left behind by.
type Membership struct {
	Spec
	Open bool
}

// Memberships copies what names the jobs, for use while the model moves on.
func Memberships(jobs []*Job) []Membership {
	var all []Membership
	for _, job := range jobs {
		all = append(all, Membership{job.Spec, job.open})
	}
	return all
}

// Live returns every running process, oldest first.
func (m *Model) Live() []Live {
	all := make([]Live, 0, len(m.live))
	for _, p := range m.liveWhere(func(*process) bool { return true }) {
		l := Live{Process: p.view(), Jobs: Memberships(p.run.jobs)}
		if s := p.run.space; s != nil && !s.ended && s.processes[0] == p {
			l.Now = s.now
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

// LiveIDs is the identities alone.
func (m *Model) LiveIDs() []event.ID { return idsOf(slices.Collect(maps.Values(m.live))) }

func idsOf(processes []*process) []event.ID {
	ids := make([]event.ID, len(processes))
	for i, p := range processes {
		ids[i] = p.id
	}
	return ids
}

// Lookup returns the running process of a PID.
func (m *Model) Lookup(pid int) (Process, bool) {
	p := m.live[pid]
	if p == nil {
		return Process{}, false
	}
	return p.view(), true
}

// LookupIn is Lookup by a number in the PID namespace of an init, which is zero for brood's.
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

// LiveIDs returns the job's running members.
func (j *Job) LiveIDs() []event.ID { return idsOf(j.model.liveWhere(j.has)) }
