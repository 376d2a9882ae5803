package failure

import (
	"cmp"
	"slices"

	"github.com/brood/brood/internal/report"
)

// outcome is how a mark has ended, after its retries.
type outcome uint8

const (
	unknown outcome = iota
	passed
	failed
)

// A try is one span of a mark.
type try struct {
	*report.Span
	mark   *report.Mark
	worker *node
	// firstFailure is when the mark's first try failed. It is set for a worker's failedTest.
	firstFailure report.Millis
}

// addTries tells the workers of a mark about its spans, and returns its outcome.
func addTries(m *report.Mark, find func(id string) *node) outcome {
	var lastFailed *try
	for i := range m.Spans {
		s := &m.Spans[i]
		if s.Process == nil {
			continue
		}
		worker := find(*s.Process)
		if worker == nil {
			continue
		}
		t := &try{Span: s, mark: m, worker: worker, firstFailure: s.Ended}
		if worker.lastTry == nil || s.Started >= worker.lastTry.Started {
			worker.lastTry = t
		}
		worker.runsTests = worker.runsTests || s.Outcome != nil
		if s.Outcome != nil && *s.Outcome == report.TestFailed {
			t.firstFailure = cmp.Or(lastFailed, t).firstFailure
			lastFailed = t
		}
	}
	switch last := m.Outcome(); {
	case last == nil:
		return unknown
	case *last != report.TestFailed:
		return passed
	}
	// Only the last try's trouble has made the job fail.
	if lastFailed != nil && lastFailed.failedBefore(lastFailed.worker.failedTest) {
		lastFailed.worker.failedTest = lastFailed
	}
	return failed
}

// failedBefore is true if other is nil. Of nested tests that end together, the innermost is first.
func (t *try) failedBefore(other *try) bool {
	return other == nil ||
		cmp.Or(cmp.Compare(t.firstFailure, other.firstFailure), cmp.Compare(other.Started, t.Started)) < 0
}

// inheritFailedTest takes the first failed test from the children, which must have theirs. A worker may exit 0, but
// any other process that does has recovered. And a suite that a test runs may be meant to fail.
func (n *node) inheritFailedTest() {
	if n.runsTests {
		return
	}
	for _, child := range n.children {
		test := child.failedTest
		hasSucceeded := child.Exit != nil && child.Exit.Code != nil && *child.Exit.Code == 0
		if test != nil && (test.worker == child || !hasSucceeded) && test.failedBefore(n.failedTest) {
			n.failedTest = test
			n.failedSuite = child
		}
	}
}

// isHarnessOf reports whether a child with a failed test is only a worker. A whole suite would exit with an error.
func (n *node) isHarnessOf(child *node) bool {
	return !child.HasFailed() || child.Exit.Signal != nil || child.death != nil || child.Names().IsWorker() ||
		n.Names().IsNextest()
}

// failedWith reports whether a process cannot have got over the failed test of a child.
func (n *node) failedWith(child *node) bool {
	return n.kind == other && n.isHarnessOf(child) ||
		n.ended() != nil && child.ended() != nil && n.family().wasFinal(child)
}

// sameMoment allows for the rounding of times.
const sameMoment report.Millis = 0.01

// wasCutShort reports whether the span lasted until its worker's end.
func (t *try) wasCutShort() bool {
	end := t.worker.ended()
	return end != nil && t.Ended >= *end-sameMoment
}

// endedItsWorker reports whether the worker failed in this test. Go ends a test that panics, and only then dies.
func (t *try) endedItsWorker() bool {
	w := t.worker
	diedAfter := w.death != nil && w.lastTry.Span == t.Span && w.endedSoonAfter(t.Ended)
	return w.HasFailed() && (t.wasCutShort() || diedAfter)
}

// lastMark returns the mark that a process was in at its end, as far as that is known.
func (n *node) lastMark() string {
	switch {
	case n.lastTry != nil && n.lastTry.wasCutShort():
		return n.lastTry.mark.Name
	case n.death != nil && n.death.Mark != "":
		return n.death.Mark
	}
	return n.Mark
}

// markAtEnd is lastMark, but never a test that has passed.
func (n *node) markAtEnd() string {
	if name := n.lastMark(); n.marks[name] != passed {
		return name
	}
	return ""
}

// victim returns a descendant of the worker that died during the try, or that failed then after a refusal.
// It prefers one that no test expects, and then the first.
func (t *try) victim() *node {
	var victims []*node
	for queue := slices.Clone(t.worker.children); len(queue) > 0; queue = queue[1:] {
		n := queue[0]
		queue = append(queue, n.children...)
		end := n.ended()
		if end == nil || *end < t.Started || *end > t.Ended || n.isExpendable() {
			continue
		}
		if n.death != nil || n.fatalRefusal() != nil {
			victims = append(victims, n)
		}
	}
	return cmp.Or(firstToEnd(victims, (*node).isUnexpected), firstToEnd(victims, func(*node) bool { return true }))
}

// isExpendable reports whether a process is a helper that its browser starts again if it dies.
func (n *node) isExpendable() bool {
	return n.Browser != nil && *n.Browser != n.ID && !n.IsRenderer()
}

// isUnexpected reports whether a process has died in a way that is no part of a test, unlike a child's crash.
func (n *node) isUnexpected() bool {
	return n.death != nil && (n.Browser != nil || n.death.Cause == report.OOM || n.death.Cause == report.Killed)
}
