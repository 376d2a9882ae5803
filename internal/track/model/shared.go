package model

import (
	"slices"

	"github.com/brood/brood/internal/track/event"
	"github.com/brood/brood/internal/track/model/memory"
)

// Shared implements event.Sink.
func (m *Model) Shared(e event.Shared) {
	m.advance(e.At)
	p := m.find(e.Process)
	g := m.recentExits.groupsOf(e.Process)
	if p != nil {
		g = p.groups()
	}
	isNewerThanFile := func(j *Job) bool { return e.FileCreated != 0 && j.FilesSince > e.FileCreated }
	if slices.ContainsFunc(g.jobs, isNewerThanFile) {
		// The pages may be as old as their file, so only the older jobs can have created them.
		// The other groups are left out, since their jobs bound them anyway.
		g = groups{jobs: slices.DeleteFunc(slices.Clone(g.jobs), isNewerThanFile)}
	} else if p != nil {
		p.live.createdShared += e.Change
	}
	for l := range g.ledgers() {
		l.AddShared(e.Change)
	}
	m.LimitShared(e.Limit)
	for l := range g.ledgers() {
		if isJob := l.History != nil; !isJob {
			l.LimitSharedTo(innermostLedger(g.jobs))
			l.UpdatePeaks(m.now)
		}
	}
	m.updateWorkerPeaks(g.jobs)
}

// LimitShared records that no open job has more than limit bytes of shared memory.
// That accounts for the pages that processes outside the jobs have freed.
func (m *Model) LimitShared(limit uint64) {
	for _, job := range m.jobs {
		m.accounting.LimitShared(job.ledger, limit, m.now)
	}
}

// MaxShared returns the highest shared memory that an open job has now.
func (m *Model) MaxShared() (most uint64) {
	for _, job := range m.jobs {
		most = max(most, job.ledger.Now().Shared)
	}
	return most
}

// innermostLedger returns the ledger of the innermost open job, or nil.
func innermostLedger(jobs []*Job) (innermost *memory.Ledger) {
	for job := range openJobs(jobs) {
		innermost = job.ledger
	}
	return innermost
}
