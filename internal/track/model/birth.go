package model

import (
	"slices"

	"github.com/brood/brood/internal/classify/browser"
	"github.com/brood/brood/internal/classify/program"
	"github.com/brood/brood/internal/track/event"
)

// Fork implements event.Sink.
func (m *Model) Fork(e event.Fork) {
	m.advance(e.At)
	creator := m.find(e.Creator)
	p := m.addProcess(e.Process, creator)
	p.program = m.programWithUID(creator, e.UID)
	p.nesting = e.Nesting

	// The launching thread may have ended, and a thread of another user or container may have its ID now.
	if job := m.launches[e.Thread]; job != nil && job.mayLaunch(e.UID, e.Nesting) {
		// The root gets its address space at its exec. Until then its memory is the launcher's.
		delete(m.launches, e.Thread)
		job.setRoot(p, e.Creator)
		return
	}
	if creator != nil {
		creator.recordServerFork()
	}
	if creator != nil && m.spaces[e.Space.ID] == nil { // It is a copy of the creator, and not a vfork.
		if creator.claim.Role == browser.Zygote {
			p.claim = creator.claim
		}
		m.applyGrowthBeforeFork(creator.live.space, e.Space)
	}
	p.updateRole()
	m.enterSpace(p, e.Space, func(s *addressSpace) {
		if origin := creator.liveSpace(); origin != nil {
			s.InheritFrom(&origin.Space)
			s.justForked = true
		}
	})
}

// Found implements event.Sink.
func (m *Model) Found(e event.Found) {
	m.advance(e.At)
	p := m.find(e.Process)
	if p == nil {
		if m.recentExits.has(e.Process) {
			return // It exited while the scan was reading it.
		}
		p = m.addFoundProcess(e)
	}
	// If a known process has another address space now, the event of an exec was lost.
	isSameSpace := p.usesSpace(e.Space.ID)
	if e.Image != nil && (p.live.programInherited || !isSameSpace) {
		invocation := m.replaceProgram(p, *e.Image, e.UID)
		if !isSameSpace && !e.Forked {
			m.markOrNameStep(p, &invocation)
			m.markIfTestProcess(p, &invocation, "", 0)
		}
	}
	if isSameSpace {
		m.resizeSpace(p.live.space, e.Space)
	} else {
		m.enterSpace(p, e.Space, func(s *addressSpace) {
			if m.Charges.Followed {
				s.DoubtLazyFrees()
			}
			if e.Forked {
				m.findOrigin(p, s)
			}
		})
	}
	m.addScopeIfWorker(p)
}

// addProcess makes a process live, in all the groups of its creator. The creator may be finished, or nil.
func (m *Model) addProcess(id event.ID, creator *process) *process {
	if stale := m.live[id.PID]; stale != nil {
		m.Exit(event.Exit{Process: stale.id}) // Its PID was reused, so its exit was missed.
	}
	p := &process{id: id, live: m.freeLive.get()}
	p.live.programSince = id.Start
	p.live.cpu.meter.Since = id.Start
	p.live.programInherited = true
	m.live[id.PID] = p
	if creator == nil {
		return p
	}
	p.parent = creator
	creator.liveChildren++
	p.browser = creator.browser
	if p.browser != nil {
		p.browser.processes++
	}
	if creator.live != nil {
		p.live.jobs = creator.live.jobs
		p.live.ancestry = creator.ancestryOfChildren()
		p.live.startingTask, p.live.monitor = creator.live.startingTask, creator.live.monitor
		p.enterScopes(creator.live.scopes)
	} else {
		_, p.live.jobs = m.findFinished(creator.id)
	}
	for job := range openJobs(p.live.jobs) {
		job.countMember()
	}
	m.cpu.addMember(p)
	p.task = creator.task
	for c := range p.task.allContainers {
		c.countMember(p)
	}
	return p
}

func (m *Model) addFoundProcess(e event.Found) *process {
	parent := m.findLiveOrFinished(e.Parent)
	if parent == nil {
		parent = m.findLiveOrFinished(e.Ancestor)
	}
	p := m.addProcess(e.Process, parent)
	p.adopted, p.nesting = e.Adopted, e.Nesting
	p.creatorUnknown = e.Adopted || parent == nil || parent.id != e.Parent
	p.program = m.intern(program.Program{UID: e.UID})
	p.live.execed = e.Image != nil && !e.Forked
	return p
}

func (m *Model) findLiveOrFinished(id event.ID) *process {
	p := m.find(id)
	if p == nil {
		p, _ = m.findFinished(id)
	}
	return p
}

// findFinished returns a finished process with the jobs that list it, or nil. A child is found after
// its parent's exit only below a root or after lost events, so nothing else is searched.
func (m *Model) findFinished(id event.ID) (found *process, jobs []*Job) {
	if job := m.lastClosed; job != nil && job.root != nil && job.root.id == id {
		found = job.root
		jobs = append(jobs, job)
	}
	for _, job := range m.jobs {
		if job.root != nil && job.root.id == id {
			found = job.root
			jobs = append(jobs, job)
		} else if job.lossy && id != (event.ID{}) {
			if i := slices.IndexFunc(job.finished, func(p *process) bool { return p.id == id }); i >= 0 {
				found = job.finished[i]
				jobs = append(jobs, job)
			}
		}
	}
	return found, jobs
}
