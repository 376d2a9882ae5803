package model

import (
	"github.com/brood/brood/internal/track/event"
	"github.com/brood/brood/internal/track/model/memory"
)

// PSS is what one reading of /proc shows of a process's pages. The amounts are those of a [memory.Reading].
type PSS struct {
	Process                        event.ID
	Private, Divided, Lazy, Shared uint64
}

// Sample is the readings of a job's members.
type Sample struct {
	Readings []PSS
	// OwnShared is the part of their mapped shared memory that no outsider can have added.
	OwnShared uint64
}

// DoubtStrayLazyFrees records that the open job may have given back so much with MADV_FREE since a time, although no
// event has said so.
func (j *Job) DoubtStrayLazyFrees(bytes uint64, since event.Time) {
	j.ledger.DoubtStrayLazyFrees(bytes, since)
}

// NeedForSample says how much the open job needs a sample of PSS.
func (j *Job) NeedForSample() memory.Need {
	return j.ledger.NeedForSample(j.model.Charges.Files && !j.lossy)
}

// BeginSample returns the members whose PSS should be read, at most one for each address space.
func (j *Job) BeginSample() (wanted []event.ID) {
	j.ledger.BeginSample()
	for _, p := range j.liveMembers() {
		if p.isFirstInSpace() && j.model.accounting.BeginSample(&p.live.space.Space, j.ledger) {
			wanted = append(wanted, p.id)
		}
	}
	return wanted
}

// EndSample corrects the sums by the readings, and returns what the job certainly holds now. The model must have
// received all events up to the time of the readings. It ignores the reading of a process that has called exec since
// BeginSample, which may describe the old address space.
func (j *Job) EndSample(at event.Time, sample Sample) (proven uint64) {
	m := j.model
	m.advance(at)
	var readings []memory.Reading
	for _, pss := range sample.Readings {
		if p := m.find(pss.Process); p != nil && p.live.space != nil {
			readings = append(readings, memory.Reading{
				Space: &p.live.space.Space, Private: pss.Private, Divided: pss.Divided, Lazy: pss.Lazy, Shared: pss.Shared,
			})
		}
	}
	return m.lessLag(m.accounting.EndSample(j.ledger, readings, sample.OwnShared, m.now))
}

// ProvenByCounters returns what the open job certainly holds now, as far as that is known without a sample.
func (j *Job) ProvenByCounters() uint64 {
	if !j.model.Charges.Followed {
		return 0
	}
	return j.model.lessLag(j.ledger.ProvenByCounters())
}

// RestartRange is as in [memory.Ledger].
func (j *Job) RestartRange() { j.ledger.RestartRange(j.model.now) }

func (m *Model) lessLag(bytes uint64) uint64 { return bytes - min(bytes, m.Charges.Lag) }

// peakRange returns the ledger's range, widened by what the events can be behind.
func (j *Job) peakRange() memory.Range {
	m, r := j.model, j.ledger.Range()
	r.Lower = m.lessLag(r.Lower)
	// What is proven was read directly, so a small job needs only a small margin. Its lower end would otherwise be 0.
	r.Proven -= min(m.Charges.Lag, r.Proven/4)
	r.Upper += m.Charges.Lag
	r.Doubts.Steps += 2 * m.Charges.Lag
	return r
}
