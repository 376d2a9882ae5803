package model

import (
	"github.com/brood/brood/internal/track/event"
	"github.com/brood/brood/internal/track/model/memory"
)

// PSS is what one reading of /proc shows of a process's pages. The amounts are those of a [memory.Reading].
type PSS struct {
	Process         event.ID
	Divided, Shared uint64
}

// BeginSample returns the members whose PSS should be read, at most one for each address space.
func (j *Job) BeginSample() (wanted []event.ID) {
	for _, p := range j.liveMembers() {
		if p.isFirstInSpace() && j.model.accounting.BeginSample(&p.live.space.Space, j.ledger) {
			wanted = append(wanted, p.id)
		}
	}
	return wanted
}

// EndSample corrects the sums by the readings. The model must have received all
// events up to the time of the readings. It ignores the reading of a process that
// has called exec since BeginSample, which may describe the old address space.
func (m *Model) EndSample(at event.Time, sample []PSS) {
	m.advance(at)
	var readings []memory.Reading
	for _, pss := range sample {
		if p := m.find(pss.Process); p != nil && p.live.space != nil {
			readings = append(readings, memory.Reading{Space: &p.live.space.Space, Divided: pss.Divided, Shared: pss.Shared})
		}
	}
	m.accounting.EndSample(readings, m.now)
}
