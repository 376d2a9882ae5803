package model

import (
	"slices"

	"github.com/brood/brood/internal/track/event"
)

// space is an address space, with a share in every ledger that counts it.
type space struct {
	id        uint64
	now, peak event.Usage
	swap      uint64
	charged   int64
	ended     bool
	// mapped is its part of the shared memory that it maps, by the last sample.
	mapped uint64
	sample sample
	// origin is the space that it was forked from, and inherited how much of
	// that it may still hold. Spaces are recycled, hence originID.
	origin    *space
	originID  uint64
	inherited uint64

	processes []*process
	shares    []*share
	// byLedger is nil unless there are many shares.
	byLedger map[*ledger]*share
	// Nearly every space has one process in one ledger.
	firstProcess [1]*process
	firstShare   [1]*share
	builtInShare share
}

// moveTo gives a process another address space, and starts its peak again. If
// the space is new and forkedFrom is given, it begins as a copy of that one's.
func (m *Model) moveTo(p *process, to event.Space, forkedFrom *process) {
	m.moveOut(p)
	p.peak, p.peakSpan, p.measured = event.Usage{}, nil, to.ID != 0
	if p.measured {
		s := m.spaces[to.ID]
		if s == nil {
			s = m.newSpace(to, forkedFrom)
			p.reach(to.Peak)
		}
		s.processes = append(s.processes, p)
		p.run.space = s
		p.reach(to.Now)
	}
	for l := range p.groups().ledgers() {
		l.enter(p)
		l.settle(m.now)
	}
}

func (m *Model) newSpace(from event.Space, forkedFrom *process) *space {
	s := m.freeSpaces.take()
	s.id, s.now, s.peak, s.swap, s.charged = from.ID, from.Now, from.Peak, from.Swap, from.Charged
	s.processes, s.shares = s.firstProcess[:0], s.firstShare[:0]
	if forkedFrom != nil && forkedFrom.run != nil && forkedFrom.run.space != nil {
		s.origin = forkedFrom.run.space
		s.originID, s.inherited = s.origin.id, from.Now.Private
	}
	m.spaces[s.id] = s
	return s
}

// moveOut takes a process's memory out of every sum.
func (m *Model) moveOut(p *process) {
	s := p.run.space
	if s == nil {
		return
	}
	if len(s.processes) == 1 {
		m.endSpace(s)
	} else {
		for l := range p.groups().ledgers() {
			l.leave(p)
			l.settle(m.now)
		}
	}
	p.run.space = nil
	s.processes = slices.DeleteFunc(s.processes, func(other *process) bool { return other == p })
	if len(s.processes) == 0 {
		m.freeSpaces.give(s)
	}
}

func (m *Model) resize(s *space, to event.Space) {
	// A sharer that came late has no part in the peaks before its time.
	reached := to.Now
	if to.Peak.RSS > s.peak.RSS {
		reached.RSS = max(reached.RSS, to.Peak.RSS)
	}
	if to.Peak.Private > s.peak.Private {
		reached.Private = max(reached.Private, to.Peak.Private)
	}
	for _, p := range s.processes {
		p.reach(reached)
	}
	// Pages go to swap and come back with no change in the sum, but only one way is charged.
	charged, isCharged := to.Charged-s.charged, m.Charges.Followed && to.Swap == s.swap
	s.now, s.peak, s.swap, s.charged = to.Now, higher(s.peak, to.Peak), to.Swap, to.Charged
	s.inherited = min(s.inherited, to.Now.Private)
	if s.mapped > 0 {
		s.setMapped(s.mapped)
	}
	for _, sh := range s.shares {
		l := sh.ledger
		before := l.now.Private
		sh.resize(to.Now)
		if isCharged && sh.family != nil {
			sh.family.correct(charged, int64(l.now.Private-before), sh, m.Charges.Lag)
		}
		l.settle(m.now)
	}
}

// catchUp raises a space to the size of a new fork of it. Its own last figures can
// be a step behind, and every fork would count that step as its own.
func (m *Model) catchUp(s *space, fork event.Space) {
	if s == nil || s.ended || fork.Now.Private <= s.now.Private {
		return
	}
	growth := fork.Now.Private - s.now.Private
	now := event.Usage{RSS: s.now.RSS + growth, Private: fork.Now.Private}
	m.resize(s, event.Space{Now: now, Swap: s.swap, Charged: s.charged + int64(growth)})
}

func (p *process) reach(usage event.Usage) {
	if usage.Private > p.peak.Private {
		p.peakSpan = innermostSpan(p.run.scopes)
	}
	p.peak = higher(p.peak, usage)
}

// donorIn returns the share of the space that this one was forked from, or nil.
func (s *space) donorIn(l *ledger) *share {
	if s.origin == nil || s.origin.id != s.originID {
		return nil
	}
	return s.origin.shareIn(l)
}

func higher(a, b event.Usage) event.Usage {
	return event.Usage{RSS: max(a.RSS, b.RSS), Private: max(a.Private, b.Private)}
}
