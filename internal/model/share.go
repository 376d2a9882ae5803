package model

import (
	"slices"

	"github.com/brood/brood/internal/browser"
	"github.com/brood/brood/internal/event"
)

// share is what one address space adds to one ledger.
//
// Private memory is pictured as a stack. A forked space shares the bottom of
// its donor's stack, which the donor counts, and adds only what lies above.
// When the donor's stack sinks below that level, the heir with the most takes
// over the difference, and becomes the donor of the others.
type share struct {
	ledger    *ledger
	space     *space
	holder    *process
	processes int32
	role      browser.Role

	usage     event.Usage
	inherited uint64 // never above usage.Private
	donor     *share
	heirs     []*share
	place     int // among the donor's heirs

	// atPeak is what it counted at the peak numbered peakSeen.
	atPeak, peakSeen uint64
}

func (s *share) counted() uint64 { return s.usage.Private - s.inherited }

func (s *share) set(usage event.Usage, inherited uint64) {
	l, before := s.ledger, s.counted()
	l.replace(&l.now.RSS, s.usage.RSS, usage.RSS)
	l.replace(&l.now.Upper, s.usage.Private, usage.Private)
	l.replace(&l.now.Private, before, usage.Private-inherited)
	if h := l.history; h != nil {
		s.atPeak, s.peakSeen = s.countedAtPeak(), h.peaks
		l.replace(&h.byRole[s.role], before, usage.Private-inherited)
	}
	s.usage, s.inherited = usage, inherited
}

func (s *share) countedAtPeak() uint64 {
	if s.peakSeen == s.ledger.history.peaks {
		return s.atPeak
	}
	return s.counted()
}

func (s *share) setRole(role browser.Role) {
	if h := s.ledger.history; h != nil {
		s.ledger.replace(&h.byRole[s.role], s.counted(), 0)
		s.ledger.replace(&h.byRole[role], 0, s.counted())
	}
	s.role = role
}

func (s *share) resize(usage event.Usage) {
	if usage.Private < s.usage.Private {
		s.handOverAbove(usage.Private)
	}
	s.set(usage, min(s.inherited, usage.Private))
}

// release takes the share out of its ledger and its space.
func (s *share) release() {
	s.resize(event.Usage{})
	for len(s.heirs) > 0 {
		s.heirs[0].disown()
	}
	s.disown()
	if h := s.ledger.history; h != nil && s.atPeak > 0 {
		h.departed = append(h.departed, departure{s.holder, s.atPeak})
	}
	s.space.shares = slices.DeleteFunc(s.space.shares, func(other *share) bool { return other == s })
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
	chief.set(chief.usage, min(chief.inherited, level))
}

func (s *share) addHeir(heir *share) {
	heir.donor, heir.place = s, len(s.heirs)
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
