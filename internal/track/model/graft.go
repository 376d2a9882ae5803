package model

import "github.com/brood/brood/internal/track/event"

// A container's processes descend from the engine. The functions here move them below
// the client that asked for them, and into its jobs.

// catchUpWith brings into new entries, and their jobs, what a task has done before its claim.
func (m *Model) catchUpWith(t *task, joined []*container) {
	for _, p := range t.finished {
		t.hangFromClient(p)
		for _, c := range joined {
			c.job.count()
			c.add(p)
			if c.job.isDeath(p.death) {
				c.job.deathCount++
			}
			c.job.finish(p, m.now)
			c.noteExit(p)
		}
	}
	t.dropFinished()
	for _, p := range m.liveWhere(t.contains) {
		for _, entered := range t.graft(p, joined) {
			entered.enter(p)
			entered.settle(m.now)
		}
	}
	for _, c := range joined {
		c.job.ledger.takeOver(&t.ledger, m.now)
		c.ledger.takeOver(&t.ledger, m.now)
	}
	// The engine answers once a first process is told to go on, which can be before its exec.
	// Without this, a job that ends at once would not know its leak.
	for _, p := range m.liveWhere(func(p *process) bool { return !t.IsExec && p.run.starting == t && !p.run.execed }) {
		for _, entered := range t.admit(p) {
			entered.enter(p)
			entered.settle(m.now)
		}
	}
}

// admit makes a descendant of the runtime a first process of the task. It returns
// the ledgers that count the process from now on.
func (t *task) admit(p *process) []*ledger {
	p.task, p.run.starting, p.run.monitor, t.begun = t, nil, nil, true
	return append(t.graft(p, t.containers), &t.ledger)
}

// graft puts a live process into entries and their jobs, and returns the ledgers that are new to it.
func (t *task) graft(p *process, entries []*container) (entered []*ledger) {
	for _, c := range entries {
		c.add(p)
		entered = append(entered, &c.ledger)
		if job := c.job; !job.has(p) {
			if p.run.jobs = with(p.run.jobs, job); job.open {
				job.count()
				entered = append(entered, &job.ledger)
			}
		}
	}
	r := t.claimant
	if r == nil || len(entries) == 0 {
		return entered
	}
	t.hangFromClient(p)
	p.run.ancestry, p.run.below = r.ancestry, nil
	// The client's marks cover the container, as they would a child.
	if client := r.client.run; client != nil && len(p.run.scopes) == 0 {
		p.enterScopes(client.scopes)
		for _, s := range client.scopes {
			entered = append(entered, &s.ledger)
		}
	}
	return entered
}

// hangFromClient leaves alone a process that is not one of the task's first.
func (t *task) hangFromClient(p *process) {
	if t.claimant == nil || p.parent != nil && t.contains(p.parent) {
		return
	}
	if p.run != nil {
		if p.parent != nil {
			p.parent.liveChildren--
		}
		t.claimant.client.liveChildren++
	}
	p.parent, p.skipped = t.claimant.client, true
}

// isGraftedBelow reports whether p descends from root only by way of a request to Docker.
func (p *process) isGraftedBelow(root *process) bool {
	for t := p.task; t != nil; t = t.outer {
		if t.claimant != nil && len(t.containers) > 0 && !t.contains(root) {
			return true
		}
	}
	return false
}

// keepEnd holds on to a process that ends before its task is claimed.
func (t *task) keepEnd(p *process) {
	if t.overflowed = len(t.finished) == maxFinishedUnclaimed; !t.overflowed {
		t.finished = append(t.finished, p)
		p.listings++
	}
}

func (t *task) dropFinished() {
	for _, p := range t.finished {
		p.listings--
	}
	t.finished = nil
}

// takeOver adds what only an earlier sum of some processes knows, once those that
// still run have entered: their shared memory, and a peak that has passed.
func (l *ledger) takeOver(earlier *ledger, at event.Time) {
	l.made, l.now.Shared = l.made+earlier.made, l.now.Shared+earlier.now.Shared
	l.settle(at)
	atPeak := func(now, theirs, theirPeak uint64) uint64 { return now - min(now, theirs) + theirPeak }
	now, theirs, peak := l.now, earlier.now, earlier.peak
	l.peak.include(&Sums{
		RSS: atPeak(now.RSS, theirs.RSS, peak.RSS), Private: atPeak(now.Private, theirs.Private, peak.Private),
		Upper: atPeak(now.Upper, theirs.Upper, peak.Upper), Shared: atPeak(now.Shared, theirs.Shared, peak.Shared),
		Memory: atPeak(now.Memory, theirs.Memory, peak.Memory),
	}, peak.At, peak.MemoryAt)
	l.peak.Known = l.peak.Known || peak.Known
}
