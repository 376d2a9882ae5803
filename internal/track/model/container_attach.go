package model

import (
	"slices"

	"github.com/brood/brood/internal/track/model/cpu"
	"github.com/brood/brood/internal/track/model/memory"
)

// claimTask gives a task to the jobs of a request. It returns the containers of the jobs that it was new to.
func (m *Model) claimTask(t *task, r *request) (joined []*container) {
	if t.claimedBy != nil {
		r.recordUnattributed(NotFound, nil)
		return nil
	}
	if len(t.containers) == 0 {
		t.claimedBy = r
	}
	for _, job := range jobsFollowingDocker(r.jobs) {
		if slices.ContainsFunc(t.containers, func(c *container) bool { return c.job == job }) {
			continue // The engine is a member of this job, so its containers already are.
		}
		if c := job.addTask(t, r.client); c != nil {
			joined = append(joined, c)
		}
	}
	if len(joined) > 0 {
		m.attachFinished(t, joined)
		m.attachLive(t, r, joined)
	}
	if t.overflowed {
		r.recordUnattributed(TooMany, nil)
	}
	return joined
}

// attachFinished adds the processes that exited before the claim to the containers and their jobs.
func (m *Model) attachFinished(t *task, joined []*container) {
	for _, p := range t.finished {
		t.reparentToClient(p)
		for _, c := range joined {
			c.job.countMember()
			c.countMember(p)
			c.cpu.Include(cpu.Time{Usage: p.time.Usage})
			c.job.cpu.account.Include(cpu.Time{Usage: p.time.Usage})
			if c.job.countsAsDeath(p.death) {
				c.job.deathCount++
			}
			c.job.addFinished(p, m.now)
			c.recordExit(p)
		}
	}
	t.dropFinished()
}

// attachLive adds the task's live processes, and its memory so far, to the containers, their jobs
// and the marks of the request's client.
func (m *Model) attachLive(t *task, r *request, joined []*container) {
	enter := func(p *process, ledgers []*memory.Ledger) {
		for _, l := range ledgers {
			p.enterLedger(l)
			l.UpdatePeaks(m.now)
		}
	}
	for _, p := range m.liveWhere(t.contains) {
		enter(p, t.attach(p, joined))
	}
	merge := func(l *memory.Ledger) {
		m.accounting.AddFilesOf(&t.ledger, l)
		l.Merge(&t.ledger, m.now)
	}
	for _, c := range joined {
		merge(c.job.ledger)
		merge(&c.ledger)
	}
	if client := r.client.live; t.claimedBy == r && client != nil {
		for _, s := range client.scopes {
			merge(&s.ledger)
		}
	}
	// The engine answers once it has told the first process to continue, which can be before
	// that process execs. Unless it is added now, a job that ends at once would miss its leak.
	isAboutToEnter := func(p *process) bool { return !t.IsExec && p.live.startingTask == t && !p.live.execed }
	for _, p := range m.liveWhere(isAboutToEnter) {
		enter(p, t.addFirstProcess(p))
	}
}

// addFirstProcess moves a descendant of the runtime into the task. It returns the ledgers that the process must enter.
func (t *task) addFirstProcess(p *process) []*memory.Ledger {
	p.task = t
	p.live.startingTask, p.live.monitor = nil, nil
	t.entered = true
	return append(t.attach(p, t.containers), &t.ledger)
}

// attach adds a live process to containers and their jobs. It returns the ledgers that the process must enter.
func (t *task) attach(p *process, containers []*container) (ledgers []*memory.Ledger) {
	for _, c := range containers {
		c.countMember(p)
		ledgers = append(ledgers, &c.ledger)
		if c.job.has(p) {
			continue
		}
		p.live.jobs = appendCopy(p.live.jobs, c.job)
		if c.job.open {
			c.job.countMember()
			c.job.model.cpu.addMember(p)
			ledgers = append(ledgers, c.job.ledger)
		}
	}
	r := t.claimedBy
	if r == nil || len(containers) == 0 {
		return ledgers
	}
	t.reparentToClient(p)
	p.live.ancestry, p.live.childAncestry = r.ancestry, nil
	// The client's marks count the container, as they would count a child.
	if client := r.client.live; client != nil && len(p.live.scopes) == 0 {
		p.enterScopes(client.scopes)
		for _, s := range client.scopes {
			ledgers = append(ledgers, &s.ledger)
		}
	}
	return ledgers
}

// reparentToClient makes the claiming client the parent of p, unless p has a parent within the task.
func (t *task) reparentToClient(p *process) {
	if t.claimedBy == nil || p.parent != nil && t.contains(p.parent) {
		return
	}
	if p.live != nil {
		if p.parent != nil {
			p.parent.liveChildren--
		}
		t.claimedBy.client.liveChildren++
	}
	p.parent = t.claimedBy.client
	p.parentIsAncestor = true
}

// isAttachedBelow reports whether p descends from root only through a request to Docker, and not by forks.
func (p *process) isAttachedBelow(root *process) bool {
	for t := p.task; t != nil; t = t.outer {
		if t.claimedBy != nil && len(t.containers) > 0 && !t.contains(root) {
			return true
		}
	}
	return false
}
