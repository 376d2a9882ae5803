package model

import (
	"github.com/brood/brood/internal/classify/browser"
	"github.com/brood/brood/internal/track/event"
)

// share is what one address space adds to one ledger.
//
// Private memory is pictured as a stack. A forked space shares the bottom of
// its donor's stack, which the donor counts, and adds only what lies above.
// When the donor's stack sinks below that level, the heir with the most takes
// over the difference, and becomes the donor of the others. Its [family] corrects
// the picture for the pages that have been copied since.
type share struct {
	ledger    *ledger
	space     *space
	holder    *process
	processes int32
	role      browser.Role
	// label is nil unless the ledger is a job's.
	label *labelSum

	usage     event.Usage
	inherited uint64 // never above usage.Private
	copies    uint64 // never above inherited
	mapped    uint64 // as in space
	donor     *share
	heirs     []*share
	// family is nil until it has a relative.
	family *family
	place  int32 // among the donor's heirs
	rank   int32 // in the family

	// saved is what it counted at each of the job's peaks.
	saved [peakKinds]struct{ counted, peak uint64 }
}

func (s *share) counted() uint64 { return s.usage.Private - s.inherited + s.copies }

func (s *share) set(usage event.Usage, inherited, copies uint64) {
	copies = min(copies, inherited)
	l, before, after := s.ledger, s.counted(), usage.Private-inherited+copies
	l.replace(&l.now.RSS, s.usage.RSS, usage.RSS)
	l.replace(&l.now.Upper, s.usage.Private, usage.Private)
	l.replace(&l.now.Private, before, after)
	if h := l.history; h != nil {
		for kind := range peakKinds {
			s.saved[kind].counted, s.saved[kind].peak = s.countedAt(kind), h.peaks[kind].number
		}
		s.moveInHistory(before, after)
	}
	if f := s.family; f != nil {
		f.inherited += inherited - s.inherited
		f.copies += copies - s.copies
	}
	s.usage, s.inherited, s.copies = usage, inherited, copies
}

func (s *share) setCopies(copies uint64) {
	if copies != s.copies {
		s.set(s.usage, s.inherited, copies)
	}
}

func (s *share) setMapped(bytes uint64) {
	s.ledger.replace(&s.ledger.now.Shared, s.mapped, bytes)
	s.mapped = bytes
}

func (s *share) countedAt(kind peakKind) uint64 {
	if s.saved[kind].peak == s.ledger.history.peaks[kind].number {
		return s.saved[kind].counted
	}
	return s.counted()
}

func (s *share) setRole(role browser.Role) {
	if s.ledger.history == nil {
		s.role = role
		return
	}
	s.moveInHistory(s.counted(), 0)
	s.role = role
	s.moveInHistory(0, s.counted())
}

// moveInHistory changes the share's part of the sum of its role, and of its label.
func (s *share) moveInHistory(before, after uint64) {
	h := s.ledger.history
	s.ledger.replace(&h.byRole[s.role], before, after)
	if s.role == browser.NoRole {
		h.labels.move(s.label, before, after, &h.timeline)
	}
}

func (s *share) resize(usage event.Usage) {
	if usage.Private < s.usage.Private {
		s.handOverAbove(usage.Private)
	}
	s.set(usage, min(s.inherited, usage.Private), s.copies)
}

// release takes the share out of its ledger and its space.
func (s *share) release() {
	s.resize(event.Usage{})
	for len(s.heirs) > 0 {
		s.heirs[0].disown()
	}
	s.disown()
	s.setMapped(0)
	if s.family != nil {
		s.family.remove(s)
	}
	if h := s.ledger.history; h != nil {
		s.label.shares--
		for kind, saved := range s.saved {
			if saved.counted > 0 {
				h.peaks[kind].departed = append(h.peaks[kind].departed, departure{s.holder, saved.counted})
			}
		}
	}
	s.space.removeShare(s)
}

// handOverAbove hands on the pages above a level that heirs still hold.
func (s *share) handOverAbove(level uint64) {
	var chief *share
	for _, heir := range s.heirs {
		if heir.inherited > level && (chief == nil || heir.inherited >= chief.inherited) {
			chief = heir
		}
	}
	if chief == nil {
		return
	}
	for i := len(s.heirs) - 1; i >= 0; i-- {
		if heir := s.heirs[i]; heir != chief && heir.inherited > level {
			heir.disown()
			chief.addHeir(heir)
		}
	}
	// What s itself inherited is still counted by its own donor.
	if s.inherited > level {
		chief.disown()
		s.donor.addHeir(chief)
		level = s.inherited
	}
	chief.set(chief.usage, min(chief.inherited, level), chief.copies)
}

// bequeath makes a new share its heir.
func (s *share) bequeath(heir *share) {
	if s.family == nil {
		(&family{partial: s.space.inherited > 0}).add(s)
	}
	s.family.add(heir)
	s.addHeir(heir)
}

func (s *share) addHeir(heir *share) {
	heir.donor, heir.place = s, int32(len(s.heirs))
	s.heirs = append(s.heirs, heir)
}

func (s *share) disown() {
	donor := s.donor
	if donor == nil {
		return
	}
	last := len(donor.heirs) - 1
	donor.heirs[s.place] = donor.heirs[last]
	donor.heirs[s.place].place = s.place
	donor.heirs[last] = nil
	donor.heirs, s.donor = donor.heirs[:last], nil
}
