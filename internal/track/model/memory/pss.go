package memory

import "github.com/brood/brood/internal/track/event"

// Reading is what a sample of PSS shows of one space.
type Reading struct {
	Space *Space
	// Divided is how much smaller its private memory is when each page is divided among its holders.
	Divided uint64
	// Shared is its proportional part of the shared memory that it maps.
	Shared uint64
}

// pssState is what the current sample has found out about a space.
type pssState struct {
	// pending lasts from BeginSample until a reading arrives, which sets read and divided.
	pending, read bool
	divided       uint64
}

// BeginSample prepares one of a ledger's spaces for a sample, and reports whether its PSS is
// worth reading. Where charges are followed, that is so only if the copies can have drifted.
func (a *Accounting) BeginSample(s *Space, l *Ledger) (wanted bool) {
	own := s.entryIn(l)
	if own == nil {
		return false
	}
	s.pss = pssState{pending: true}
	for _, e := range s.entries {
		if f := e.family; f != nil {
			f.changed = false
			f.copiesAtSample = f.copies
		}
	}
	return !a.charges.Followed || own.family != nil && own.family.inherited > a.charges.Lag
}

// EndSample corrects the sums by the readings. All events up to the time of the
// readings must have been applied. It ignores a space that had no BeginSample.
func (a *Accounting) EndSample(readings []Reading, at event.Time) {
	ledgers := map[*Ledger]bool{}
	families := map[*family]bool{}
	for _, r := range readings {
		s := r.Space
		if !s.pss.pending {
			continue
		}
		s.pss = pssState{read: true, divided: r.Divided}
		if !a.charges.Followed {
			s.setMapped(r.Shared)
		}
		for _, e := range s.entries {
			ledgers[e.ledger] = true
			if e.family != nil {
				families[e.family] = true
			}
		}
	}
	for f := range families {
		f.correctBySample(a.charges.Lag)
	}
	for l := range ledgers {
		l.UpdatePeaks(at)
	}
}

// correctBySample sets the copies to the inherited pages that are no longer shared.
//
// The readings are not from one instant, and a relative that was not read also holds
// a part of the shared pages. Either makes the copies seem fewer than they are, so
// they are lowered only if the family was read completely and did not change.
func (f *family) correctBySample(lag uint64) {
	var divided, dividedByChildren uint64
	isComplete := !f.changed && !f.partial
	for _, e := range f.entries {
		part := e.space.pss.divided
		if !e.space.pss.read {
			part = e.usage.Private
			isComplete = false
		}
		divided += part
		if e.inherited > 0 {
			dividedByChildren += part
		}
	}
	divided = min(divided, f.inherited)
	sampled := f.inherited - divided
	addedMeanwhile := f.copies - min(f.copies, f.copiesAtSample)
	hasTooFew := sampled > f.copies+lag
	hasTooMany := isComplete && sampled+addedMeanwhile+lag < f.copies
	if !hasTooFew && !hasTooMany {
		return
	}
	// A child that shares more than its siblings has copied less.
	for _, e := range f.entries {
		if e.space.pss.read && dividedByChildren > 0 {
			stillShared := float64(divided) * float64(e.space.pss.divided) / float64(dividedByChildren)
			e.setCopies(e.inherited - min(uint64(stillShared), e.inherited))
		}
	}
	f.credit = 0
	f.correct(int64(sampled), int64(f.copies), nil, 0)
}
