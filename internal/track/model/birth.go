package model

import (
	"slices"

	"github.com/brood/brood/internal/classify/program"
	"github.com/brood/brood/internal/track/event"
)

// admit makes a process live, in all that its creator is in.
func (m *Model) admit(id event.ID, creator *process) *process {
	if stale := m.live[id.PID]; stale != nil {
		m.Exit(event.Exit{Process: stale.id})
	}
	p := &process{id: id, run: m.freeRuns.take()}
	p.run.since, p.run.inherited = id.Start, true
	m.live[id.PID] = p
	if creator == nil {
		return p
	}
	p.parent = creator
	creator.liveChildren++
	if p.browser = creator.browser; p.browser != nil {
		p.browser.processes++
	}
	if creator.run != nil {
		p.run.jobs, p.run.ancestry = creator.run.jobs, creator.ancestryBelow()
		p.run.starting, p.run.monitor = creator.run.starting, creator.run.monitor
		p.enterScopes(creator.run.scopes)
	} else {
		_, p.run.jobs = m.findFinished(creator.id)
	}
	for job := range openJobs(p.run.jobs) {
		job.count()
	}
	p.task = creator.task
	for c := range p.task.entries {
		c.add(p)
	}
	return p
}

func (m *Model) admitFound(e event.Found) *process {
	var parent *process
	for _, id := range [...]event.ID{e.Parent, e.Ancestor} {
		if parent = m.find(id); parent == nil {
			parent, _ = m.findFinished(id)
		}
		if parent != nil {
			break
		}
	}
	p := m.admit(e.Process, parent)
	p.adopted, p.nesting = e.Adopted, e.Nesting
	p.uncertain = e.Adopted || parent == nil || parent.id != e.Parent
	p.program = m.intern(program.Program{UID: e.UID})
	return p
}

// findFinished looks for an ended process in the jobs. A descendant turns
// up late only below a root, or after a loss, so no other list is searched.
func (m *Model) findFinished(id event.ID) (found *process, in []*Job) {
	if job := m.lastClosed; job != nil && job.root != nil && job.root.id == id {
		found, in = job.root, append(in, job)
	}
	for _, job := range m.jobs {
		if job.root != nil && job.root.id == id {
			found, in = job.root, append(in, job)
		} else if job.lossy && id != (event.ID{}) {
			if i := slices.IndexFunc(job.finished, func(p *process) bool { return p.id == id }); i >= 0 {
				found, in = job.finished[i], append(in, job)
			}
		}
	}
	return found, in
}
