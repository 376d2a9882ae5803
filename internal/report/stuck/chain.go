package stuck

import (
	"cmp"
	"slices"

	"github.com/brood/brood/internal/report"
)

// maxSearches bounds how often a chain passes on to the holder of a lock, a pipe or a connection.
const maxSearches = 8

// chainFrom follows the most telling waits until they end, leave the job or come back.
func (g *graph) chainFrom(o origin) report.Chain {
	s := search{graph: g, origin: o, inChain: map[*node]bool{}}
	chain := report.Chain{Mark: o.Name, Since: o.Since}
	var heaviest weight
	next := o.worker
	for range maxSearches {
		steps, found := s.run(next)
		if len(s.chain) == 0 {
			heaviest = found
		}
		s.chain = append(s.chain, steps...)
		for _, step := range steps {
			s.inChain[step.node] = true
		}
		if next = s.holderOf(steps[len(steps)-1]); next == nil || s.inChain[next] {
			break
		}
	}
	for i, step := range s.chain {
		awaited := next
		if i+1 < len(s.chain) {
			awaited = s.chain[i+1].node
		}
		chain.Links = append(chain.Links, step.link(withFirst(step.wait, awaited)))
	}
	if i := slices.IndexFunc(s.chain, func(s step) bool { return s.node == next }); i >= 0 {
		chain.Deadlock = isDeadlock(s.chain[i:])
	}
	s.judge(&chain, heaviest >= conclusive || chain.Deadlock)
	return chain
}

// holderOf chooses among the members that could end a step's wait. The oldest has opened what the others inherit.
func (s *search) holderOf(last step) *node {
	if last.wait == nil || last.wait.On == report.OnInput {
		return nil
	}
	holders := s.holders(last.node, last.wait)
	if len(holders) == 0 {
		if slices.Contains(last.wait.PIDs, last.PID) && len(last.wait.Outsiders) == 0 {
			return last.node
		}
		return nil
	}
	isInChain := func(n *node) bool { return s.inChain[n] }
	if i := slices.IndexFunc(holders, isInChain); i >= 0 && last.wait.On != report.OnLock {
		return holders[i]
	}
	return slices.MinFunc(holders, func(a, b *node) int { return cmp.Compare(a.position, b.position) })
}

// withFirst copies a wait, with the process that the chain goes on to as the first of its PIDs.
func withFirst(w *report.Wait, first *node) *report.Wait {
	if w == nil {
		return nil
	}
	copied := *w
	copied.PIDs = slices.Clone(w.PIDs)
	if first != nil {
		if i := slices.Index(copied.PIDs, first.PID); i > 0 {
			copy(copied.PIDs[1:i+1], w.PIDs)
			copied.PIDs[0] = first.PID
		}
	}
	return &copied
}

// isDeadlock reports whether no process of a cycle can go on. Event loops that listen to each other can.
func isDeadlock(cycle []step) bool {
	if len(cycle) == 1 {
		// Another of its threads could be about to end the wait.
		only := cycle[0]
		return len(only.Waits) == 1 && only.WaitsUnknown == "" && blocksMain(only.wait) && !only.wait.HasTimeout &&
			only.State == report.StateWaiting
	}
	isWaiting := func(s step) bool {
		return s.State == report.StateWaiting && s.wait != nil && s.wait.On != report.OnTimer &&
			(blocksMain(s.wait) || s.mainWait() == nil || s.hasThreads())
	}
	// A timer may have the holder of a lock release it, or that of a full pipe read on.
	for i, s := range cycle {
		if isBlockedByHolder(s.wait) && cycle[(i+1)%len(cycle)].hasTimer() {
			return false
		}
	}
	isBlocked := func(s step) bool { return blocksMain(s.wait) && !s.wait.HasTimeout }
	return all(cycle, isWaiting) &&
		(all(cycle, isBlocked) || slices.ContainsFunc(cycle, func(s step) bool { return isBlockedByHolder(s.wait) }))
}
