package model

import "github.com/brood/brood/internal/track/event"

// teardown is what a family assumed that the end of a space had freed.
type teardown struct {
	ledger  *ledger
	family  *family
	assumed uint64
}

// maxTeardowns bounds those that wait for an event which may have been lost.
const maxTeardowns = 4096

// endSpace stops counting a space. Its processes keep it for its last figures.
func (m *Model) endSpace(s *space) {
	for len(s.shares) > 0 {
		sh := s.shares[len(s.shares)-1]
		l, f, inherited, before := sh.ledger, sh.family, sh.inherited, sh.ledger.now.Private
		sh.release()
		l.settle(m.now)
		if own := sh.holder.ownScope(); own != nil && l == &own.ledger && own.span != nil {
			own.span.callerHeld = before - min(before, l.now.Private)
		}
		switch {
		case !m.Charges.Followed || f == nil || f.inherited == 0:
		case s.now.Private > m.Charges.Lag && s.swap == 0:
			if len(m.teardowns) >= maxTeardowns {
				clear(m.teardowns)
			}
			m.teardowns[s.id] = append(m.teardowns[s.id], teardown{l, f, before - l.now.Private})
		default:
			// No event will say how many of its pages the donor had copied by now.
			f.allow(inherited, m.Charges.Lag)
		}
	}
	s.ended, s.origin = true, nil
	delete(m.spaces, s.id)
}

// Freed implements event.Sink.
func (m *Model) Freed(e event.Freed) {
	m.advance(e.At)
	for _, t := range m.teardowns[e.Space] {
		if len(t.family.shares) == 0 {
			continue
		}
		freed := min(max(t.assumed, e.Least), e.Most)
		t.family.correct(-int64(freed), -int64(t.assumed), nil, m.Charges.Lag)
		t.family.allow(e.Most-freed, m.Charges.Lag)
		t.ledger.settle(m.now)
	}
	delete(m.teardowns, e.Space)
}
