package stuck

import (
	"cmp"
	"slices"

	"github.com/brood/brood/internal/report"
)

// A doubt says how sure it is that one process waits for another, or for a thing.
type doubt int

const (
	// sure is a wait that blocks the first thread.
	sure doubt = iota
	// likely is any wait or child of an event loop, or of a process that works on another thread.
	likely
	// unlikely is what goes on beside a blocked first thread, and what is older than the test.
	unlikely
)

// handicaps are taken from the weight of what a search finds behind a doubt.
var handicaps = [...]weight{sure: 0, likely: 10, unlikely: 50}

// A step is a process with the wait by which a chain leaves it.
type step struct {
	*node
	wait *report.Wait
}

// A visit is how a search has reached a process.
type visit struct {
	node *node
	from *visit
	// by is the wait of from that led here. For a child that no wait names, it is nil or a sleep.
	by    *report.Wait
	doubt doubt
}

// A finding is a candidate for the end of a search.
type finding struct {
	*visit
	wait *report.Wait
	// score is the weight less the handicap.
	weight, score weight
}

// A search looks at a process and at all that it may be waiting for, the surest first.
type search struct {
	*graph
	origin
	// chain is what earlier searches have found. It is empty for the search from the worker.
	chain   []step
	inChain map[*node]bool
	queues  [len(handicaps)][]*visit
	seen    map[*node]bool
	best    finding
	// hasSleeper says that a process for which the chain may be waiting sleeps.
	hasSleeper bool
}

// run returns the steps from start to the most telling wait or state, and the weight of that.
func (s *search) run(start *node) (steps []step, found weight) {
	s.seen = map[*node]bool{}
	s.best = finding{}
	s.queues[sure] = []*visit{{node: start}}
	for level := range s.queues {
		for len(s.queues[level]) > 0 {
			v := s.queues[level][0]
			s.queues[level] = s.queues[level][1:]
			if !s.seen[v.node] {
				s.seen[v.node] = true
				s.examine(v)
			}
		}
	}
	wait := s.best.wait
	for v := s.best.visit; v != nil; v = v.from {
		steps = append(steps, step{v.node, wait})
		wait = v.by
	}
	slices.Reverse(steps)
	return steps, s.best.weight
}

func (s *search) examine(v *visit) {
	n := v.node
	main := n.mainWait()
	if n.inBrowser() {
		main = nil // Its processes listen to each other, and any of them may be the one that hangs.
	}
	// A process that sleeps may well be polling for the end of a child.
	isOccupied := main != nil && main.On != report.OnTimer
	// Go blocks any thread for any goroutine, so its first thread may wait for something in the background.
	movesWork := n.hasThreads()
	s.hasSleeper = s.hasSleeper || main != nil && isSleep(main) && v.doubt < unlikely
	own := finding{visit: v, weight: weighState(n)}
	own.score = own.weight - handicaps[v.doubt]
	for i := range n.Waits {
		w := &n.Waits[i]
		d := v.doubt
		switch {
		case blocksMain(w):
		case isOccupied && !movesWork:
			d = unlikely
		default:
			d = max(d, likely)
		}
		found := finding{v, w, s.weigh(n, w), 0}
		found.score = found.weight - handicaps[d]
		if found.weight > dull && (own.weight == dull || found.score > own.score) {
			own = found
		}
		s.follow(v, w, d, found.weight)
	}
	if !isOccupied {
		for _, child := range n.children {
			s.enqueue(v, main, child, max(v.doubt, likely))
		}
	}
	switch {
	case v.from == nil:
		own.score = max(own.score, idleStart)
	case len(s.chain) > 0 && v.doubt > sure:
		return // The holder of a lock, or a server, may have children with troubles of their own.
	case v.doubt < unlikely && !n.inBrowser():
		own.score = max(own.score, s.weighDescendant(n, cmp.Or(own.wait, main)))
	}
	if own.weight == dull {
		own.wait = main
	}
	s.consider(own)
}

// follow goes on to the members at the other end of a wait for a child or a pipe, unless that wait is of note itself.
func (s *search) follow(v *visit, w *report.Wait, d doubt, own weight) {
	leadsOn := (w.On == report.OnChild || w.On == report.OnPipeRead) && own == dull && !v.node.inBrowser()
	holders := s.holders(v.node, w)
	// A shell waits for any child, and so also for the servers that earlier steps have started.
	hasOwnChild := w.On == report.OnChild && slices.ContainsFunc(holders, s.owns)
	for _, holder := range holders {
		switch {
		case s.inChain[holder]:
			if d == sure || d == likely && leadsOn && isBlockedByHolder(s.chain[len(s.chain)-1].wait) {
				s.consider(finding{v, w, cycle, cycle - handicaps[d]})
			}
		case hasOwnChild && !s.owns(holder) && !holder.inBrowser() && len(s.chain) == 0:
			s.enqueue(v, w, holder, unlikely)
		case leadsOn && !holder.isAbove(v.node):
			s.enqueue(v, w, holder, d)
		}
	}
}

func (s *search) enqueue(from *visit, by *report.Wait, n *node, d doubt) {
	if s.inChain[n] || s.seen[n] {
		return
	}
	if d == likely && len(s.chain) == 0 && !s.owns(n) && !n.inBrowser() {
		d = unlikely
	}
	s.queues[d] = append(s.queues[d], &visit{n, from, by, d})
}

// consider prefers the newer of two processes that weigh the same, which is also the deeper.
func (s *search) consider(f finding) {
	if s.best.visit == nil || f.score > s.best.score || f.score == s.best.score && f.node.position > s.best.node.position {
		s.best = f
	}
}

// isBlockedByHolder reports whether only the holder can end a wait, and is not doing so.
func isBlockedByHolder(w *report.Wait) bool {
	return w != nil && !w.Polled && (w.On == report.OnLock || w.On == report.OnPipeWrite)
}
