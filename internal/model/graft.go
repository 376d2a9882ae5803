package model

import "github.com/brood/brood/internal/event"

// A container's processes descend from the engine. The functions here move them below
// the client that asked for them, and into its jobs.

// catchUpWith brings into new entries, and their jobs, what a launch has done before its claim.
func (m *Model) catchUpWith(l *launch, joined []*container) {
	for _, p := range l.finished {
		l.hangFromClient(p)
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
	l.dropFinished()
	for _, p := range m.liveWhere(l.contains) {
		for _, entered := range l.graft(p, joined) {
			entered.enter(p)
			entered.settle(m.now)
		}
	}
	for _, c := range joined {
		c.job.ledger.takeOver(&l.ledger, m.now)
		c.ledger.takeOver(&l.ledger, m.now)
	}
	// The engine answers once a first process is told to go on, which can be before its exec.
	// Without this, a job that ends at once would not know its leak.
	for _, p := range m.liveWhere(func(p *process) bool { return !l.IsExec && p.run.starting == l && !p.run.execed }) {
		for _, entered := range l.admit(p) {
			entered.enter(p)
			entered.settle(m.now)
		}
	}
}

// admit makes a descendant of the runtime a first process of the launch. It returns
// the ledgers that count the process from now on.
func (l *launch) admit(p *process) []*ledger {
	p.launch, p.run.starting, p.run.monitor, l.begun = l, nil, nil, true
	return append(l.graft(p, l.containers), &l.ledger)
}

// graft puts a live process into entries and their jobs, and returns the ledgers that are new to it.
func (l *launch) graft(p *process, entries []*container) (entered []*ledger) {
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
	r := l.claimant
	if r == nil || len(entries) == 0 {
		return entered
	}
	l.hangFromClient(p)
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

// hangFromClient leaves alone a process that is not one of the launch's first.
func (l *launch) hangFromClient(p *process) {
	if l.claimant == nil || p.parent != nil && l.contains(p.parent) {
		return
	}
	if p.run != nil {
		if p.parent != nil {
			p.parent.liveChildren--
		}
		l.claimant.client.liveChildren++
	}
	p.parent, p.skipped = l.claimant.client, true
}

// isGraftedBelow reports whether p descends from root only by way of a request to Docker.
func (p *process) isGraftedBelow(root *process) bool {
	for l := p.launch; l != nil; l = l.outer {
		if l.claimant != nil && len(l.containers) > 0 && !l.contains(root) {
			return true
		}
	}
	return false
}

// keepEnd holds on to a process that ends before its launch is claimed.
func (l *launch) keepEnd(p *process) {
	if l.overflowed = len(l.finished) == maxFinishedUnclaimed; !l.overflowed {
		l.finished = append(l.finished, p)
		p.listings++
	}
}

func (l *launch) dropFinished() {
	for _, p := range l.finished {
		p.listings--
	}
	l.finished = nil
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
