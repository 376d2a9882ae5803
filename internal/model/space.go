package model

import (
	"iter"
	"slices"

	"github.com/brood/brood/internal/event"
)

// space is an address space, with a share in every ledger that counts it.
type space struct {
	id        uint64
	now, peak event.Usage
	ended     bool
	// origin is the space that it was forked from, and inherited how much of
	// that it may still hold. Spaces are recycled, hence originID.
	origin    *space
	originID  uint64
	inherited uint64

	processes []*process
	shares    []*share
	// Nearly every space has one process in one ledger.
	firstProcess [1]*process
	firstShare   [1]*share
	builtInShare share
}

// ledgers yields the groups whose memory includes the process's.
func (p *process) ledgers() iter.Seq[*ledger] {
	return func(yield func(*ledger) bool) {
		for _, job := range p.run.jobs {
			if job.open && !yield(&job.ledger) {
				return
			}
		}
		for _, s := range p.run.scopes {
			if !yield(&s.ledger) {
				return
			}
		}
		if p.browser != nil {
			yield(&p.browser.ledger)
		}
	}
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
	for l := range p.ledgers() {
		l.enter(p)
		l.settle(m.now)
	}
}

func (m *Model) newSpace(from event.Space, forkedFrom *process) *space {
	s := m.freeSpaces.take()
	s.id, s.now, s.peak = from.ID, from.Now, from.Peak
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
	for l := range p.ledgers() {
		l.leave(p)
		l.settle(m.now)
	}
	p.run.space = nil
	s.processes = slices.DeleteFunc(s.processes, func(other *process) bool { return other == p })
	if len(s.processes) == 0 {
		m.endSpace(s)
		m.freeSpaces.give(s)
	}
}

// endSpace stops counting a space. Its processes keep it for its last figures.
func (m *Model) endSpace(s *space) {
	for len(s.shares) > 0 {
		last := s.shares[len(s.shares)-1]
		last.release()
		last.ledger.settle(m.now)
	}
	s.ended, s.origin = true, nil
	delete(m.spaces, s.id)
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
	s.now, s.peak = to.Now, higher(s.peak, to.Peak)
	s.inherited = min(s.inherited, to.Now.Private)
	for _, sh := range s.shares {
		sh.resize(to.Now)
		sh.ledger.settle(m.now)
	}
}

func (p *process) reach(usage event.Usage) {
	if scopes := p.run.scopes; len(scopes) > 0 && usage.Private > p.peak.Private {
		p.peakSpan = scopes[len(scopes)-1].span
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

func (s *space) newShare() *share {
	sh := &s.builtInShare
	if slices.Contains(s.shares, sh) {
		sh = new(share)
	}
	s.shares = append(s.shares, sh)
	return sh
}

func (s *space) shareIn(l *ledger) *share {
	if s == nil {
		return nil
	}
	for _, sh := range s.shares {
		if sh.ledger == l {
			return sh
		}
	}
	return nil
}

func higher(a, b event.Usage) event.Usage {
	return event.Usage{RSS: max(a.RSS, b.RSS), Private: max(a.Private, b.Private)}
}
