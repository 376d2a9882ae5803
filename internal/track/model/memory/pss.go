package memory

import "github.com/brood/brood/internal/track/event"

// Reading is what a sample of PSS shows of one space.
type Reading struct {
	Space *Space
	// Private is its private memory at that time.
	Private uint64
	// Divided is how much smaller its private memory is when each page is divided among its holders.
	Divided uint64
	// Lazy is the part of its private memory that it has given back with MADV_FREE, and not used since.
	Lazy uint64
	// Shared is its proportional part of the shared memory that it maps.
	Shared uint64
}

// pssState is what the current sample has found out about a space.
type pssState struct {
	// pending lasts from BeginSample until a reading arrives, which sets read and divided.
	pending, read bool
	divided       uint64
	// lazilyFreed is the space's total at BeginSample.
	lazilyFreed uint64
}

// BeginSample must come before a sample of the ledger's spaces.
func (l *Ledger) BeginSample() { l.strayLazyAtSample = l.margins.strayLazy }

// BeginSample prepares one of a ledger's spaces for a sample, and reports whether its PSS is
// worth reading. Where charges and files are followed, a small space that is in no doubt is not.
func (a *Accounting) BeginSample(s *Space, l *Ledger) (wanted bool) {
	own := s.entryIn(l)
	if own == nil {
		return false
	}
	s.pss = pssState{pending: true, lazilyFreed: s.lazilyFreed}
	for _, e := range s.entries {
		if f := e.family; f != nil {
			f.changed = false
			f.copiesAtSample = f.copies
		}
	}
	sharesPages := own.family != nil && own.family.inherited > a.charges.Lag
	return !a.charges.Files || sharesPages || s.now.Private > a.charges.Lag || s.lazy > 0
}

// EndSample corrects the sums by the readings of the spaces of l, and returns what those certainly hold now. All
// events up to the time of the readings must have been applied. It ignores a space that had no BeginSample.
// ownShared is the mapped shared memory that is certainly theirs.
func (a *Accounting) EndSample(l *Ledger, readings []Reading, ownShared uint64, at event.Time) (proven uint64) {
	a.giveUpTeardowns(at)
	lazyBefore := l.margins.lazy + l.margins.strayLazy
	l.margins.strayLazy -= l.strayLazyAtSample
	l.strayLazyAtSample = 0
	// privateBefore has every ledger that the sample can change.
	privateBefore := map[*Ledger]uint64{l: l.now.Private}
	families := map[*family]bool{}
	// unsampled is growth since the readings, which without charges may have been freed lazily.
	var unsampled uint64
	for _, r := range readings {
		s := r.Space
		if !s.pss.pending {
			continue
		}
		s.lazy = r.Lazy + s.lazilyFreed - s.pss.lazilyFreed
		s.ownLazy = min(s.ownLazy, s.lazy)
		s.pss = pssState{read: true, divided: r.Divided}
		if !a.charges.Followed {
			unsampled += subtract(s.now.Private, r.Private)
		}
		if !a.charges.Files {
			s.setMapped(r.Shared)
		}
		for _, e := range s.entries {
			e.updateMargins()
			privateBefore[e.ledger] = e.ledger.now.Private
			if e.family != nil {
				families[e.family] = true
			}
		}
	}
	if found := subtract(l.margins.lazy, lazyBefore); a.charges.Followed {
		l.doubtLazyFrees(found, l.audited.at, &l.bounds.doubts.Lazy)
	}
	for f := range families {
		f.correctBySample(a.charges)
	}
	for other, before := range privateBefore {
		// Without charges, a change of the copies is news, and no sign of an earlier error.
		if a.charges.Followed {
			other.correctPeak(before, at)
		}
		other.UpdatePeaks(at)
		other.audited = audit{peak: other.peak, copies: other.margins.copies, at: at}
	}
	// At the peak, the sample knows better than the events how much is lazily freed.
	if d := &l.bounds.doubts; l.isNearPeak(l.now.Memory) {
		d.Lazy, d.StrayLazy = l.margins.lazy, l.margins.strayLazy
	}
	proven = subtract(l.lowerNow(), unsampled) + min(ownShared, l.margins.mapped)
	l.bounds.sampled = max(l.bounds.sampled, proven)
	return proven
}

// correctBySample sets the copies to the inherited pages that are no longer shared.
//
// The readings are not from one instant, and a relative that was not read also holds
// a part of the shared pages. Either makes the copies seem fewer than they are, so
// they are lowered only if the family was read completely and did not change.
func (f *family) correctBySample(charges *Charges) {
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
	// The copies may have changed while the readings were made, and those can be from before or after that.
	least := subtract(sampled, subtract(f.copiesAtSample, f.copies))
	most := sampled + subtract(f.copies, f.copiesAtSample)

	if least > f.copies+charges.Lag || isComplete && most+charges.Lag < f.copies {
		// A child that shares more than its siblings has copied less.
		for _, e := range f.entries {
			if e.space.pss.read && dividedByChildren > 0 {
				stillShared := float64(divided) * float64(e.space.pss.divided) / float64(dividedByChildren)
				e.setCopies(e.inherited - min(uint64(stillShared), e.inherited))
			}
		}
		f.credit, f.doubt.unplaced = 0, 0
		f.correct(int64(sampled), int64(f.copies), nil, 0)
	}

	doubt := copyDoubt{excess: subtract(f.copies, least), missing: f.doubt.missing}
	if charges.Followed {
		doubt.excess = min(doubt.excess, f.doubt.excess)
	}
	if isComplete {
		doubt.missing = min(doubt.missing, subtract(most, f.copies))
	}
	f.doubt = doubt
	f.updateMargins()
}

// setMapped sets the space's part of the shared memory that it maps, which is counted
// where files are not followed. It cannot exceed the resident pages that are not
// anonymous. A page that was only unmapped cannot be told from one that was freed.
func (s *Space) setMapped(bytes uint64) {
	anonymous := subtract(s.now.Private, s.swap)
	s.mapped = min(bytes, subtract(s.now.RSS, anonymous))
	for _, e := range s.entries {
		e.setMapped(s.mapped)
	}
}
