package model

import (
	"slices"

	"github.com/brood/brood/internal/track/event"
)

// scope is the subtree of a process that has set a mark, or is a harness's worker.
type scope struct {
	caller    *process
	ledger    ledger
	processes int
	// span is nil while the caller has no mark.
	span *span
	// most is its highest memory before the current span.
	most uint64
}

// ownScope returns the scope whose caller p is, or nil. That is the innermost of its scopes.
func (p *process) ownScope() *scope {
	if p.run == nil || len(p.run.scopes) == 0 {
		return nil
	}
	if s := p.run.scopes[len(p.run.scopes)-1]; s.caller == p {
		return s
	}
	return nil
}

// scopeOf returns the caller's scope, which it makes if need be. The messenger, if any, stays outside.
func (m *Model) scopeOf(caller, messenger *process) *scope {
	if s := caller.ownScope(); s != nil {
		return s
	}
	s := &scope{caller: caller}
	// Scopes are ordered from the outermost, and those below the caller are inside this one.
	around, made, isInnermost := caller.run.scopes, int64(0), true
	// The depth rules out the callers above, without a walk up from each of them.
	inside := func(p *process) bool {
		return p == caller || p != messenger && len(p.run.scopes) >= len(around) && p.branchBelow(caller) != nil
	}
	for _, p := range m.liveWhere(inside) {
		isInnermost = isInnermost && len(p.run.scopes) == len(around)
		p.run.scopes = slices.Insert(slices.Clone(p.run.scopes), len(around), s)
		s.processes++
		s.ledger.enter(p)
		made += p.run.made
	}
	s.ledger.startShared(made, caller)
	s.ledger.settle(m.now)
	if isInnermost {
		s.startWorking(around)
	}
	return s
}

func (p *process) enterScopes(scopes []*scope) {
	p.run.scopes, p.span = scopes, innermostSpan(scopes)
	for _, s := range scopes {
		s.processes++
		if s.span != nil {
			p.run.spans = append(slices.Grow(p.run.spans, len(scopes)-len(p.run.spans)), s.span)
		}
	}
	for tally := range p.tallies() {
		tally.Processes++
	}
}

func (s *scope) leave(at event.Time) {
	if s.processes--; s.processes == 0 {
		s.closeSpan(at)
	}
}

func innermostSpan(scopes []*scope) *span {
	for _, s := range slices.Backward(scopes) {
		if s.span != nil {
			return s.span
		}
	}
	return nil
}
