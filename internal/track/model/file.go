package model

import (
	"github.com/brood/brood/internal/track/event"
	"github.com/brood/brood/internal/track/model/memory"
)

// File implements event.Sink.
func (m *Model) File(e event.File) {
	m.advance(e.At)
	p := m.find(e.Adder)
	g := m.recentExits.groupsOf(e.Adder)
	if p != nil {
		g = p.groups()
	}
	adders := m.scratchLedgers[:0]
	for l := range g.ledgers() {
		adders = append(adders, l)
	}
	if p != nil && p.isInOpenJob() {
		if p.live.files == nil {
			p.live.files = new(memory.Ledger)
		}
		adders = append(adders, p.live.files)
	}
	m.accounting.UpdateFile(e, adders, m.now)
	m.scratchLedgers = adders
	m.updateWorkerPeaks(g.jobs, g.scopes)
}

// OldestJobStart returns when the oldest open job began. It returns false if no job is open.
func (m *Model) OldestJobStart() (event.Time, bool) {
	if len(m.jobs) == 0 {
		return 0, false
	}
	return m.jobs[0].opened, true
}
