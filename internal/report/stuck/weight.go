package stuck

import (
	"slices"

	"github.com/brood/brood/internal/report"
)

// A weight says how well a wait or a state explains a hang.
type weight int

// The weights, from the least. Only their order, and their distance against the handicaps, have a meaning.
const (
	dull weight = 0
	// These remain to be said of an idle process.
	idleThread  weight = 4
	idleTimer   weight = 5
	oldListener weight = 8
	// idleStart is the process from which a search began, with nothing of note.
	idleStart weight = 15
	// The test has opened these sockets, and there is no sign that anything is awaited on them.
	openListener   weight = 30
	openConnection weight = 32
	sleep          weight = 34
	// idleHelper is a descendant that waits for orders, as the spare workers of a pool do.
	idleHelper weight = 38
	// idleDescendant is a process that the test has started, with nothing of note.
	idleDescendant weight = 40
	leftoverChild  weight = 42
	// possible is a polled wait that may have been there all along.
	possible    weight = 45
	lightlyBusy weight = 58
	// conclusive is the least weight that explains a hang by itself.
	conclusive         weight = 60
	leftoverConnection weight = 64
	leftoverListener   weight = 66
	blocked            weight = 70
	promptOnPipe       weight = 75
	abandonedPipe      weight = 76
	unanswered         weight = 78
	prompt             weight = 82
	fullyBusy          weight = 85
	fullPipe           weight = 88
	lock               weight = 90
	cycle              weight = 95
	suspended          weight = 200
)

const mostOfACPU = 0.5

// weighState gives a process that computes now and then less than one that never rests, since a page may animate
// while it waits.
func weighState(n *node) weight {
	switch {
	case n.State == report.StateSuspended:
		return suspended
	case n.State != report.StateBusy:
		return dull
	case n.CPUs != nil && *n.CPUs < mostOfACPU:
		return lightlyBusy
	}
	return fullyBusy
}

// weighDescendant gives the least weight of a process that the worker may be waiting for, given its heaviest wait.
func (s *search) weighDescendant(n *node, w *report.Wait) weight {
	if isService(n) {
		return dull
	}
	if s.isLeftBy(n.Mark, &n.Started) {
		return leftoverChild
	}
	return weightIf(w != nil && w.On == report.OnPipeRead, idleHelper, idleDescendant)
}

// isService reports whether a process is known to stay, and wait for more work, for as long as its parent lives.
func isService(n *node) bool { return n.Program != nil && n.Name == "esbuild" }

// weigh gives the weight of a wait as the end of a search. Waits that only lead on to other members are dull here.
func (s *search) weigh(n *node, w *report.Wait) weight {
	switch w.On {
	case report.OnLock:
		return lock
	case report.OnPipeWrite:
		return weightIf(w.Polled, blocked, fullPipe)
	case report.OnDisk:
		return blocked
	case report.OnConnection:
		return s.weighConnection(n, w)
	}
	if n.inBrowser() {
		return dull
	}
	switch w.On {
	case report.OnInput:
		return weightIf(!w.Polled || n != s.worker && s.isNew(n), prompt, possible)
	case report.OnPipeRead:
		return s.weighPipe(n, w)
	case report.OnListener:
		return s.weighListener(n, w)
	case report.OnTimer:
		return weightIf(blocksMain(w) && !n.hasThreads(), sleep, idleTimer)
	case report.OnThread:
		return weightIf(w.Main, idleThread, dull)
	}
	return dull
}

func (s *search) weighConnection(n *node, w *report.Wait) weight {
	isUsed := s.hasUsed(n, w, s.now)
	switch {
	case w.Accepted:
		return weightIf(blocksMain(w), conclusive, dull)
	case blocksMain(w), isUsed && (w.Unanswered || w.Opening || w.Sending):
		return unanswered
	case n.inBrowser():
		return dull // It keeps connections open for the next request.
	case s.isLeftover(n, w):
		return leftoverConnection
	case isUsed && !w.Polled:
		return blocked
	}
	return weightIf(isUsed, openConnection, dull)
}

func (s *search) weighListener(n *node, w *report.Wait) weight {
	switch {
	case s.isLeftover(n, w):
		return leftoverListener
	case n == s.worker && blocksMain(w):
		return blocked
	}
	return weightIf(s.hasUsed(n, w, s.now), openListener, oldListener)
}

func (s *search) weighPipe(n *node, w *report.Wait) weight {
	holders := s.holders(n, w)
	isOrphan := func(holder *node) bool { return holder.top != n.top && holder.top.Parent != nil }
	switch {
	case len(holders) == 0:
		return weightIf(blocksMain(w) || w.Opening, blocked, dull)
	case all(holders, isOrphan):
		isOwned := func(holder *node) bool { return s.owns(holder) && !holder.inBrowser() }
		return weightIf(blocksMain(w) || slices.ContainsFunc(holders, isOwned), abandonedPipe, dull)
	case !all(holders, func(holder *node) bool { return holder.isAbove(n) }):
		return dull
	case n == s.worker || !s.isNew(n) || n.Names().IsWorker() || isService(n):
		// Workers and services take their orders through a pipe.
		return weightIf(n == s.worker && blocksMain(w), possible, dull)
	case w.Detail == report.Stdin && blocksMain(w):
		return promptOnPipe
	case w.Detail == report.Stdin:
		// A question in Node.js looks just like a compiler's service that waits for the next file.
		return weightIf(s.Name != "", blocked, possible)
	}
	return weightIf(blocksMain(w), possible, dull)
}

func weightIf(condition bool, then, otherwise weight) weight {
	if condition {
		return then
	}
	return otherwise
}

func all[T any](items []T, holds func(T) bool) bool {
	return !slices.ContainsFunc(items, func(item T) bool { return !holds(item) })
}
