package model

import (
	"slices"

	"github.com/brood/brood/internal/track/event"
	"github.com/brood/brood/internal/track/model/memory"
)

// scope is the subtree of a process that has set a mark, or that is a test harness's worker.
type scope struct {
	caller    *process
	processes int
	scopeRole
	// The ledger's peak restarts with each span.
	ledger memory.Ledger
	// jobs are those of the caller when it last set a mark.
	jobs []*Job
	// span is nil while the caller has no mark. In an empty scope it is the one that the caller never ended.
	span *span
	// chain caches this scope's link for currentMarks.
	chain *markChain

	// recentSpans are those that can still get CPU time from times, the oldest first.
	recentSpans []*span
	times       *markTimes

	// isPolled says that the source of events does not follow each page.
	isPolled  bool
	spanCount int
	// lastMarkAt is when a span last began or ended.
	lastMarkAt event.Time
	// try has the spans of the latest test until it has an outcome. A hook of its file can divide one try.
	try []*span
	// latestTest is the number of the latest span of a test or step that was not skipped. testBeforeTry is what it
	// was before try.
	latestTest, testBeforeTry int
	// collectedUpTo is the number of the last span before a collection that the ledger has yet to learn of.
	collectedUpTo int
}

// ownScopes yields the scopes whose caller is p, from the innermost. They lie inside all of p's other scopes.
func (p *process) ownScopes(yield func(*scope) bool) {
	if p.live == nil {
		return
	}
	for _, s := range slices.Backward(p.live.scopes) {
		if s.caller != p || !yield(s) {
			return
		}
	}
}

// ownScope returns the scope of the marks that p sets by name, or nil.
func (p *process) ownScope() *scope {
	for s := range p.ownScopes {
		if !s.isOfTestProcess() && !s.isOfStep() {
			return s
		}
	}
	return nil
}

// ensureScope returns the caller's scope, and creates it if needed. A new scope leaves out excluded, which may be nil.
func (m *Model) ensureScope(caller, excluded *process) *scope {
	if s := caller.ownScope(); s != nil {
		return s
	}
	return m.addScope(caller, excluded, scopeRole{})
}

func (m *Model) addScope(caller, excluded *process, role scopeRole) *scope {
	s := &scope{caller: caller, isPolled: !m.Charges.Followed, ledger: memory.Ledger{Periods: new(memory.Periods)}}
	s.times = &m.cpu.marks
	s.scopeRole = role
	outer := caller.live.scopes
	// Comparing the depths rules out the outer callers without a walk up from each of them.
	isMember := func(p *process) bool {
		return p == caller || p != excluded && len(p.live.scopes) >= len(outer) && p.descendsFrom(caller)
	}
	isInnermost := true
	for _, p := range m.liveWhere(isMember) {
		isInnermost = isInnermost && len(p.live.scopes) == len(outer)
		// A descendant may have scopes of its own, which lie inside the new one.
		p.live.scopes = slices.Insert(slices.Clone(p.live.scopes), len(outer), s)
		s.processes++
		p.enterLedger(&s.ledger)
		if p.live.files != nil {
			m.accounting.AddFilesOf(p.live.files, &s.ledger)
		}
	}
	s.ledger.UpdatePeaks(m.now)
	if isInnermost && !s.isOfStep() && !slices.ContainsFunc(outer, (*scope).isOfTestProcess) {
		s.registerWorker(outer)
	}
	return s
}

// enterScopes counts a process that is in no scope yet in the given ones, and in their open marks.
func (p *process) enterScopes(scopes []*scope) {
	p.live.scopes = scopes
	p.birthMarks = p.currentMarks()
	for _, s := range scopes {
		s.processes++
		if s.span != nil {
			p.live.spans = append(slices.Grow(p.live.spans, len(scopes)-len(p.live.spans)), s.span)
		}
	}
	for _, mark := range p.marks() {
		mark.Processes++
	}
}

func (s *scope) removeMember(at event.Time) {
	s.processes--
	if s.processes > 0 {
		return
	}
	if s.span != nil {
		s.recordSpan(at)
	}
	// The kernel frees a process's shared memory after its exit, and a later step may remove a file.
	if s.ledger.InFiles() < memory.NoiseBytes || !slices.ContainsFunc(s.jobs, (*Job).Open) {
		s.finish(at)
	}
}

// releaseScopes is for a job that has just been closed. It lets go of the empty scopes that only it has waited for.
func (m *marks) releaseScopes() {
	for s := range m.scopes {
		if s.processes == 0 && !slices.ContainsFunc(s.jobs, (*Job).Open) {
			s.ledger.Close()
		}
	}
}

// markChain records the innermost mark of a process at one moment, for each of its jobs.
// One span usually serves all of them. But a job counts only the spans that began after
// it did, so a newer job may need an outer span. Chains are shared, and never change.
type markChain struct {
	span  *span
	outer *markChain
}

// currentMarks returns nil if no span is open around the live process. It allocates only after a mark has changed.
func (p *process) currentMarks() (chain *markChain) {
	for _, s := range p.live.scopes {
		if s.span == nil {
			continue
		}
		for chain != nil && chain.span.newestJobStart <= s.span.newestJobStart {
			chain = chain.outer // Every job that counts that span also counts this inner one.
		}
		if link := (markChain{s.span, chain}); s.chain == nil || *s.chain != link {
			s.chain = new(link)
		}
		chain = s.chain
	}
	return chain
}

// nameIn returns the name of the innermost mark that the job counts, or nil. The chain may be nil.
func (c *markChain) nameIn(j *Job) *string {
	for ; c != nil; c = c.outer {
		if c.span.useIn(j) != nil {
			return &c.span.name
		}
	}
	return nil
}
