package model

import (
	"iter"
	"maps"
	"slices"

	"github.com/brood/brood/internal/track/event"
	"github.com/brood/brood/internal/track/model/memory"
)

// addressSpace is a [memory.Space] with the live processes that use it. There are
// several after a vfork, or a clone with CLONE_VM.
type addressSpace struct {
	memory.Space
	processes []*process
	// inlineList saves the allocation of processes in the usual case.
	inlineList [1]*process
	// justForked is set while the event of its fork is applied.
	justForked bool
}

// inheritFromLargest takes a space whose fork was not seen for a fork of its largest relative among the processes.
// That assumes that they share as many pages as they can, until a sample of PSS shows how many they do.
func (s *addressSpace) inheritFromLargest(processes iter.Seq[*process]) {
	var largest *addressSpace
	for p := range processes {
		other := p.live.space
		isRelative := other != nil && other != s && !other.Ended() && other.Stack() == s.Stack()
		if isRelative && (largest == nil || other.Usage().Private > largest.Usage().Private) {
			largest = other
		}
	}
	if largest != nil {
		s.InheritFrom(&largest.Space)
	}
}

// groups is everything that counts the memory of one process.
type groups struct {
	jobs    []*Job
	scopes  []*scope
	browser *browserTree
	task    *task
}

func (p *process) groups() groups {
	return groups{jobs: p.live.jobs, scopes: p.live.scopes, browser: p.browser, task: p.task}
}

// ledgers yields the ledger of each group, those of the jobs first.
func (g groups) ledgers() iter.Seq[*memory.Ledger] {
	return func(yield func(*memory.Ledger) bool) {
		for _, job := range g.jobs {
			if job.open && !yield(job.ledger) {
				return
			}
		}
		for _, s := range g.scopes {
			if !yield(&s.ledger) {
				return
			}
		}
		for c := range g.task.allContainers {
			if !yield(&c.ledger) {
				return
			}
		}
		if g.task != nil && !yield(&g.task.ledger) {
			return
		}
		if g.browser != nil {
			yield(&g.browser.ledger)
		}
	}
}

// enterLedger adds a live process's memory, if that is known. The caller updates the peaks.
func (p *process) enterLedger(l *memory.Ledger) {
	if s := p.live.space; s != nil {
		l.Enter(&s.Space, memory.Member{ID: p.id, Role: p.role, Program: p.program, JustForked: s.justForked})
	}
}

func (p *process) leaveLedger(l *memory.Ledger) {
	if s := p.live.space; s != nil {
		l.Leave(&s.Space)
	}
}

func (p *process) usesSpace(id uint64) bool { return p.live.space != nil && p.live.space.ID() == id }

// isFirstInSpace is true of one process in each address space, so that a loop over processes counts each space once.
func (p *process) isFirstInSpace() bool { return p.live.space != nil && p.live.space.processes[0] == p }

// Memory implements event.Sink.
func (m *Model) Memory(e event.Memory) {
	m.advance(e.At)
	s := m.spaces[e.Space.ID]
	if s == nil {
		return
	}
	m.resizeSpace(s, e.Space)
	m.updateWorkerPeaks(s.processes[0].live.jobs, s.processes[0].live.scopes)
	if e.Ended {
		m.endSpace(s)
	}
}

// Freed implements event.Sink.
func (m *Model) Freed(e event.Freed) {
	m.advance(e.At)
	m.accounting.Freed(e, m.now)
}

// enterSpace moves a process to another address space, and restarts its peak. If the
// space is new, inherit is called with it before any ledger counts it. It may be nil.
func (m *Model) enterSpace(p *process, state event.Space, inherit func(*addressSpace)) {
	m.leaveSpace(p)
	p.peak, p.peakMarks = event.Usage{}, nil
	p.measured = state.ID != 0
	if p.measured {
		s := m.spaces[state.ID]
		if s == nil {
			s = m.newSpace(state)
			if inherit != nil {
				inherit(s)
			}
			defer func() { s.justForked = false }()
			p.raisePeak(state.Peak) // A process that joins an existing space has no part in its past peak.
		}
		s.processes = append(s.processes, p)
		p.live.space = s
		p.raisePeak(state.Now)
	}
	for l := range p.groups().ledgers() {
		p.enterLedger(l)
		l.UpdatePeaks(m.now)
	}
}

func (m *Model) newSpace(state event.Space) *addressSpace {
	s := m.freeSpaces.get()
	s.Init(state)
	s.processes = s.inlineList[:0]
	m.spaces[state.ID] = s
	return s
}

// liveSpace returns nil if p is nil, has exited, or has no known space.
func (p *process) liveSpace() *addressSpace {
	if p == nil || p.live == nil {
		return nil
	}
	return p.live.space
}

// findOrigin chooses what the space of a process that was found after its fork inherits from. Its parent may have
// exited, called exec or freed the pages since, while its siblings still share them.
func (m *Model) findOrigin(p *process, s *addressSpace) {
	parent := p.parent.liveSpace()
	isRelative := parent != nil && (parent.Stack() == s.Stack() || parent.Stack() == 0 || s.Stack() == 0)
	if isRelative {
		s.InheritFrom(&parent.Space)
	}
	if p.isInOpenJob() && (!isRelative || parent.Usage().Private < s.Usage().Private) {
		s.inheritFromLargest(maps.Values(m.live))
	}
}

func (m *Model) resizeSpace(s *addressSpace, state event.Space) {
	reached := m.accounting.Resize(&s.Space, state, m.now)
	for _, p := range s.processes {
		p.raisePeak(reached)
	}
}

// applyGrowthBeforeFork raises a space, which may be nil, to the size of a new fork of it.
func (m *Model) applyGrowthBeforeFork(s *addressSpace, fork event.Space) {
	if s == nil {
		return
	}
	if state, grew := s.GrowthBeforeFork(fork); grew {
		m.resizeSpace(s, state)
	}
}

func (p *process) raisePeak(usage event.Usage) {
	if usage.Private > p.peak.Private {
		p.peakMarks = p.currentMarks()
	}
	p.peak = memory.Max(p.peak, usage)
}

// leaveSpace takes a process's memory out of every ledger.
func (m *Model) leaveSpace(p *process) {
	s := p.live.space
	if s == nil {
		return
	}
	if len(s.processes) == 1 {
		m.endSpace(s)
		m.freeSpaces.put(s)
	} else {
		for l := range p.groups().ledgers() {
			l.Leave(&s.Space)
			l.UpdatePeaks(m.now)
		}
		s.processes = slices.DeleteFunc(s.processes, func(other *process) bool { return other == p })
	}
	p.live.space = nil
}

// endSpace stops counting a space. Its processes keep pointing to it, for their usage at exit.
func (m *Model) endSpace(s *addressSpace) {
	if s.Ended() {
		return
	}
	m.accounting.End(&s.Space, m.now)
	delete(m.spaces, s.ID())
}
