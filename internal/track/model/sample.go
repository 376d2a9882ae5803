package model

import (
	"slices"

	"github.com/brood/brood/internal/track/event"
)

// PSS is what one reading of /proc says of a process's pages, in bytes.
type PSS struct {
	Process event.ID
	// Divided is how much less its private memory is when each page is divided
	// among the processes that hold it.
	Divided uint64
	// Shared is its part of the shared memory that it maps.
	Shared uint64
}

// sample is a space's part in the last sample.
type sample struct {
	asked, read bool
	divided     uint64
}

// BeginSample returns the members whose PSS is wanted, one for each address space.
// Where charges are followed, those are only the ones whose copies can have drifted.
func (j *Job) BeginSample() []event.ID {
	var wanted []event.ID
	for _, p := range j.model.liveWhere(j.has) {
		s := p.run.space
		sh := s.shareIn(&j.ledger)
		if sh == nil || s.processes[0] != p {
			continue
		}
		if !j.model.Charges.Followed || sh.family != nil && sh.family.inherited > j.model.Charges.Lag {
			wanted = append(wanted, p.id)
		}
		s.sample = sample{asked: true}
		for _, sh := range s.shares {
			if f := sh.family; f != nil {
				f.changed, f.copiesBefore = false, f.copies
			}
		}
	}
	return wanted
}

// EndSample corrects the sums by the readings. The model must have had the events
// from the time of the readings.
func (m *Model) EndSample(at event.Time, readings []PSS) {
	m.advance(at)
	var ledgers []*ledger
	families := map[*family]bool{}
	for _, r := range readings {
		p := m.find(r.Process)
		// After an exec, the reading may be of the space that is gone.
		if p == nil || p.run.space == nil || !p.run.space.sample.asked {
			continue
		}
		s := p.run.space
		s.sample = sample{read: true, divided: r.Divided}
		if !m.Charges.Followed {
			s.setMapped(r.Shared)
		}
		for _, sh := range s.shares {
			if !slices.Contains(ledgers, sh.ledger) {
				ledgers = append(ledgers, sh.ledger)
			}
			if sh.family != nil {
				families[sh.family] = true
			}
		}
	}
	for f := range families {
		f.repair(m.Charges.Lag)
	}
	for _, l := range ledgers {
		l.settle(m.now)
	}
}

// repair sets the copies by what the sample says is still divided. Readings are
// not of one instant, and a relative that was not read holds its part of the pages
// too. Each of those makes the copies seem fewer, so they are lowered only if neither applies.
func (f *family) repair(lag uint64) {
	var divided, dividedByHeirs uint64
	isWhole := !f.changed && !f.partial
	for _, s := range f.shares {
		part := s.space.sample.divided
		if !s.space.sample.read {
			part, isWhole = s.usage.Private, false
		}
		if divided += part; s.inherited > 0 {
			dividedByHeirs += part
		}
	}
	divided = min(divided, f.inherited)
	want := f.inherited - divided
	since := f.copies - min(f.copies, f.copiesBefore)
	if want <= f.copies+lag && (!isWhole || want+since+lag >= f.copies) {
		return
	}
	// An heir that divides more than its siblings has copied less.
	for _, s := range f.shares {
		if s.space.sample.read && dividedByHeirs > 0 {
			still := float64(divided) * float64(s.space.sample.divided) / float64(dividedByHeirs)
			s.setCopies(s.inherited - min(uint64(still), s.inherited))
		}
	}
	f.credit = 0
	f.correct(int64(want), int64(f.copies), nil, 0)
}

// setMapped counts shared memory where its charges are not followed. A page that
// the space no longer maps cannot be told from one that was freed.
func (s *space) setMapped(bytes uint64) {
	anonymous := s.now.Private - min(s.swap, s.now.Private)
	s.mapped = min(bytes, s.now.RSS-min(anonymous, s.now.RSS))
	for _, sh := range s.shares {
		sh.setMapped(s.mapped)
	}
}
