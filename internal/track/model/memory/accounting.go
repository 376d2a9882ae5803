package memory

import "github.com/brood/brood/internal/track/event"

// Charges says what the source of events reports about physical pages.
type Charges struct {
	// Followed says that [event.Space].Charged is valid, and that Freed and Shared
	// events arrive. Otherwise copies and shared memory are known only from samples.
	Followed bool
	// Lag is how many bytes the events can be behind. A space that is no larger gets no
	// Freed event, so Lag must equal the bound in is_worth_measuring of bpf/c/space.h.
	Lag uint64
}

// Accounting applies the changes of a space to every ledger that counts it.
type Accounting struct {
	charges *Charges
	// teardowns has, by their IDs, the ended spaces that wait for a Freed event.
	teardowns map[uint64][]teardown
}

// teardown records how much the stack model assumed that the end of a space freed in one ledger.
type teardown struct {
	ledger  *Ledger
	family  *family
	assumed uint64
}

// maxTeardowns bounds the spaces that wait, since their events may have been lost.
const maxTeardowns = 4096

// NewAccounting returns an Accounting that reads charges. The caller may set those until the first event.
func NewAccounting(charges *Charges) *Accounting {
	return &Accounting{charges: charges, teardowns: map[uint64][]teardown{}}
}

// Resize applies a new state of a space. It returns the highest usage that the
// space is known to have reached since its previous state.
func (a *Accounting) Resize(s *Space, to event.Space, at event.Time) (reached event.Usage) {
	reached = to.Now
	if to.Peak.RSS > s.peak.RSS {
		reached.RSS = max(reached.RSS, to.Peak.RSS)
	}
	if to.Peak.Private > s.peak.Private {
		reached.Private = max(reached.Private, to.Peak.Private)
	}
	charged := to.Charged - s.charged
	// Swapping does not change the sum, but one direction is charged and would look like copying.
	isChargeValid := a.charges.Followed && to.Swap == s.swap

	s.now, s.swap, s.charged = to.Now, to.Swap, to.Charged
	s.peak = Max(s.peak, to.Peak)
	s.inherited = min(s.inherited, to.Now.Private)
	if s.mapped > 0 {
		s.setMapped(s.mapped) // It may no longer fit in the RSS.
	}
	for _, e := range s.entries {
		l := e.ledger
		before := l.now.Private
		e.resize(to.Now)
		if isChargeValid && e.family != nil {
			e.family.correct(charged, int64(l.now.Private-before), e, a.charges.Lag)
		}
		l.UpdatePeaks(at)
	}
	return reached
}

// End removes a space from all its ledgers.
func (a *Accounting) End(s *Space, at event.Time) {
	for len(s.entries) > 0 {
		e := s.entries[len(s.entries)-1]
		l, f := e.ledger, e.family
		inherited := e.inherited
		before := l.now.Private
		e.remove()
		l.UpdatePeaks(at)
		l.lastFreed = before - min(before, l.now.Private)

		switch {
		case !a.charges.Followed || f == nil || f.inherited == 0:
			// There are no charges, or no pages left that could be copies.
		case s.now.Private > a.charges.Lag && s.swap == 0:
			if len(a.teardowns) >= maxTeardowns {
				clear(a.teardowns)
			}
			t := teardown{ledger: l, family: f, assumed: before - l.now.Private}
			a.teardowns[s.id] = append(a.teardowns[s.id], t)
		default:
			// No Freed event will say how many of the inherited pages the parent had copied.
			f.addCredit(inherited, a.charges.Lag)
		}
	}
	s.ended = true
	s.origin = nil
}

// Freed corrects the copies by what the kernel really freed at the end of a space.
func (a *Accounting) Freed(e event.Freed, at event.Time) {
	for _, t := range a.teardowns[e.Space] {
		if len(t.family.entries) == 0 {
			continue
		}
		freed := min(max(t.assumed, e.Least), e.Most)
		t.family.correct(-int64(freed), -int64(t.assumed), nil, a.charges.Lag)
		t.family.addCredit(e.Most-freed, a.charges.Lag)
		t.ledger.UpdatePeaks(at)
	}
	delete(a.teardowns, e.Space)
}
