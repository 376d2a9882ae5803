package memory

import (
	"time"

	"github.com/brood/brood/internal/track/event"
)

// Charges says what the source of events reports about physical pages.
type Charges struct {
	// Followed says that the running totals of an [event.Space] are valid, and that Freed
	// events arrive. Otherwise copies and lazily freed pages are known only from samples.
	Followed bool
	// Files says that File events arrive too. Otherwise shared memory is known only from samples.
	Files bool
	// Lag is how many bytes the events can be behind, beside each space's step. A space that is no larger
	// gets no Freed event, so Lag must equal the bound in is_worth_measuring of bpf/c/space.h.
	Lag uint64
}

// Accounting applies the changes of a space or a file to every ledger that counts it.
type Accounting struct {
	charges *Charges
	// teardowns has, by their IDs, the ended spaces that wait for a Freed event.
	teardowns map[uint64][]teardown
	files     map[uint64]*file
}

// teardown is what an ended space had in one ledger.
type teardown struct {
	ledger *Ledger
	// family is nil if the space had no relative that could still hold its pages.
	family *family
	// assumed is what the stack model took its end to free. It frees more if relatives have copied what it inherited.
	assumed, inherited uint64
	at                 event.Time
}

const (
	// maxTeardowns and maxTeardownWait bound the spaces that wait, since their events may have been lost.
	maxTeardowns    = 4096
	maxTeardownWait = event.Time(time.Minute)
)

// NewAccounting returns an Accounting that reads charges. The caller may set those until the first event.
func NewAccounting(charges *Charges) *Accounting {
	return &Accounting{charges: charges, teardowns: map[uint64][]teardown{}, files: map[uint64]*file{}}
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
	before := s.state
	s.update(to)
	s.resizedAt = at
	for _, e := range s.entries {
		sumBefore := e.ledger.now.Private
		e.resize(to.Now)
		if a.charges.Followed {
			a.applyCharges(e, &before, sumBefore)
		}
		e.ledger.UpdatePeaks(at)
	}
	return reached
}

// applyCharges follows the resizing of an entry, and holds what that has done to the sum against the space's charges.
func (a *Accounting) applyCharges(e *entry, before *state, sumBefore uint64) {
	l, s := e.ledger, e.space
	charged, assumed := s.charged-before.charged, int64(l.now.Private-sumBefore)
	switch {
	case e.family == nil:
	case s.swap != before.swap:
		// Swapping does not change the sum, but one direction is charged and would look like copying.
		e.family.addDoubt(uint64(max(charged-assumed, assumed-charged)))
	default:
		e.family.correct(charged, assumed, e, a.charges.Lag)
	}
	// Freeing a page that is in swap causes no charge, and so may have caused no event when it happened.
	explained := l.now.Private + uint64(max(-charged, 0)) + before.lazy
	if late := subtract(sumBefore, explained); late > a.charges.Lag {
		l.doubtLowerEnd(late, before.resizedAt)
	}
	if l.Periods != nil {
		return
	}
	l.margins.unnamed = uint64(max(int64(l.margins.unnamed)+s.unnamed-before.unnamed, 0))
	l.bounds.largest.raise(subtract(s.now.Private, s.lazy+l.margins.strayLazy), s.resizedAt)
}

// End removes a space from all its ledgers.
func (a *Accounting) End(s *Space, at event.Time) {
	if len(a.teardowns) >= maxTeardowns {
		a.giveUpTeardowns(at + maxTeardownWait)
	}
	for len(s.entries) > 0 {
		e := s.entries[len(s.entries)-1]
		l := e.ledger
		t := teardown{ledger: l, family: e.family, inherited: e.inherited - e.copies, at: at}
		before := l.now.Private
		e.remove()
		t.assumed = subtract(before, l.now.Private)
		if t.family != nil && t.family.inherited == 0 {
			t.family = nil
		}

		switch {
		case !a.charges.Followed:
		case s.now.Private > a.charges.Lag:
			l.margins.endingCounted += t.assumed
			l.margins.endingInherited += t.doubtful()
			a.teardowns[s.id] = append(a.teardowns[s.id], t)
		case t.family != nil:
			// No Freed event will say how many of the inherited pages the parent had copied.
			t.family.addCredit(t.inherited, a.charges.Lag)
			t.family.addDoubt(s.now.Private)
		}
		l.UpdatePeaks(at)
	}
	s.ended = true
	s.origin = nil
}

// doubtful returns how much the teardown may free of what the ledger still counts.
func (t *teardown) doubtful() uint64 {
	if t.family == nil {
		return 0
	}
	return t.inherited
}

// Freed corrects the copies by what the kernel really freed at the end of a space.
func (a *Accounting) Freed(e event.Freed, at event.Time) {
	for _, t := range a.teardowns[e.Space] {
		t.ledger.margins.endingCounted -= t.assumed
		t.ledger.margins.endingInherited -= t.doubtful()
		if f := t.family; f != nil && len(f.entries) > 0 {
			freed := min(max(t.assumed, e.Least), e.Most)
			f.correct(-int64(freed), -int64(t.assumed), nil, a.charges.Lag)
			f.addDoubt(e.Most - e.Least)
		}
		t.ledger.UpdatePeaks(at)
	}
	delete(a.teardowns, e.Space)
}

// giveUpTeardowns takes the spaces that have waited too long to have freed an unknown amount.
func (a *Accounting) giveUpTeardowns(now event.Time) {
	for id, waiting := range a.teardowns {
		if t := waiting[0]; now-t.at >= maxTeardownWait {
			a.Freed(event.Freed{Space: id, Most: t.assumed + t.inherited}, t.at)
		}
	}
}
