package failure

import (
	"slices"
	"syscall"

	"github.com/brood/brood/internal/report"
)

// evidence says how well it is known that a process has failed because a child did.
type evidence uint8

const (
	likely evidence = iota
	certain
)

func certainIf(holds bool) evidence {
	if holds {
		return certain
	}
	return likely
}

// isDistinctive reports whether two processes are unlikely to share a status by chance. Most errors are 1 or 2.
func isDistinctive(status int) bool { return status > 2 }

// failedChild returns the child whose failure the process has passed on, or nil.
func (n *node) failedChild() (*node, evidence) {
	if !n.HasFailed() || n.ended() == nil || n.failedByItself() {
		return nil, likely
	}
	if child := n.killedWithItself(); child != nil {
		if n.kind == driver { // That is how timeout sends SIGKILL.
			return child, certain
		}
		return n.family().failedBeforeCleanUp(child), likely
	}
	f := n.family()
	if len(f.failed) == 0 {
		return nil, likely
	}
	switch n.kind {
	case shell:
		return f.ofShell()
	case driver, makeTool:
		return f.ofDriver()
	}
	return f.ofOther()
}

// failedByItself reports whether the process's end has a cause of its own. A wrapper such as npm raises the signal
// of its child on itself, so its death is none.
func (n *node) failedByItself() bool {
	switch {
	case n.wasSignalled():
		return true
	case n.death == nil:
		return n.fatalRefusal() != nil
	case n.Exit.Signal == nil || n.death.Cause == report.OOM || n.death.Cause == report.Killed:
		return true
	}
	return n.kind == other && n.Exit.Sender == nil
}

// killedWithItself returns a child that a process has ended by a signal to its own group. They exit in any order.
func (n *node) killedWithItself() *node {
	hasDiedOfIt := func(p *node) bool {
		return p.Exit != nil && p.Exit.Sender != nil && p.Exit.Sender.PID == n.PID && p.status() == n.status()
	}
	if i := slices.IndexFunc(n.children, hasDiedOfIt); i >= 0 && hasDiedOfIt(n) {
		return n.children[i]
	}
	return nil
}

// wasEndedByTheJob reports whether a process was told to stop, as in a clean-up, or has lost the reader of its output.
func (n *node) wasEndedByTheJob() bool {
	switch syscall.Signal(n.status() - signalBase) {
	case syscall.SIGTERM, syscall.SIGKILL, syscall.SIGINT, syscall.SIGHUP, syscall.SIGPIPE:
		return n.death == nil
	}
	return false
}

// A family is the children of a process that has failed.
type family struct {
	parent *node
	// failed has those whose failure the parent could have passed on, in order of creation.
	failed []*node
	// lastStart is when the parent last began other work than a clean-up, and lastEnd when a child last ended.
	lastStart, lastEnd report.Millis
}

func (n *node) family() family {
	f := family{parent: n, lastStart: n.Started, lastEnd: n.Started}
	if n.lastTry != nil {
		f.lastStart = n.lastTry.Started
	}
	for _, child := range n.children {
		if child.HasFailed() || !isOneOf(child.Program, cleaners) {
			f.lastStart = max(f.lastStart, child.Started)
		}
		end := child.ended()
		if end == nil || *end > *n.ended() {
			continue
		}
		f.lastEnd = max(f.lastEnd, *end)
		isAnswer := child.status() == 1 && isOneOf(child.Program, queries)
		if child.HasFailed() && !isAnswer && child.marks[child.lastMark()] != passed {
			f.failed = append(f.failed, child)
		}
	}
	return f
}

// wasFinal reports whether the parent began nothing new after the child's end, and only waited for the others.
func (f family) wasFinal(child *node) bool {
	return *child.ended() >= f.lastStart && f.parent.endedSoonAfter(f.lastEnd)
}

// hasStatusOf also knows Python's way, which gives a child's signal as a negative number and can exit with that.
func (n *node) hasStatusOf(child *node) bool {
	signal := child.Exit.Signal
	return n.status() == child.status() || signal != nil && n.status() == int(uint8(-*signal))
}

// lastWithSameStatus goes by the order of creation, since a pipeline has the status of its rightmost failure.
// A later failure with another status shows that the parent got over the earlier ones.
func (f family) lastWithSameStatus() *node {
	var overcome report.Millis
	for _, child := range slices.Backward(f.failed) {
		if f.parent.hasStatusOf(child) && *child.ended() >= overcome {
			return child
		}
		if !child.wasEndedByTheJob() {
			overcome = max(overcome, child.Started)
		}
	}
	return nil
}

func (f family) ofShell() (*node, evidence) {
	child := f.lastWithSameStatus()
	switch {
	case child == nil:
		return nil, likely
	case f.failedBeforeCleanUp(child) != nil:
		return f.failedBeforeCleanUp(child), likely
	case f.wasFinal(child):
		return child, certainIf(isDistinctive(child.status()) || child.kind == makeTool)
	case isDistinctive(child.status()) || child.failedTest != nil:
		// A script can keep a status, collect logs, and then exit with it.
		return child, likely
	}
	return nil, likely
}

// failedBeforeCleanUp returns the failure that has set off a trap, if last is what the trap then ran or ended.
func (f family) failedBeforeCleanUp(last *node) *node {
	isCleanUp := func(n *node) bool {
		return isOneOf(n.Program, cleaners) || n.wasSignalled() && n.Exit.Sender.PID == f.parent.PID
	}
	if !isCleanUp(last) {
		return nil
	}
	for _, child := range slices.Backward(f.parent.children) {
		if !isCleanUp(child) {
			if slices.Contains(f.failed, child) && last.endedSoonAfter(*child.ended()) {
				return child
			}
			break
		}
	}
	return nil
}

func (f family) ofDriver() (*node, evidence) {
	// Siblings are stopped after a failure. If nothing else has failed, the stop is the failure, as under timeout.
	failed := slices.DeleteFunc(slices.Clone(f.failed), (*node).wasEndedByTheJob)
	if len(failed) == 0 {
		failed = f.failed
	}
	if !f.parent.endedSoonAfter(f.lastEnd) {
		return nil, likely
	}
	if isOneOf(f.parent.Program, []string{"go"}) {
		if step := firstToEnd(failed, func(n *node) bool { return isGoStep(n.Program) }); step != nil {
			return step, certain
		}
	}
	first := firstToEnd(failed, f.wasFinal)
	switch {
	case first != nil && f.parent.kind == makeTool:
		// A probe in $(shell) can also be the last child, if make then finds a fault in its own rules.
		isTelling := first.kind == driver || first.kind == makeTool || first.hasCause()
		// If a later child has failed too, make may have been told to ignore the first.
		isOnlyOne := !slices.ContainsFunc(failed, func(n *node) bool { return *n.ended() > *first.ended() })
		return first, certainIf(isTelling && isOnlyOne)
	case first != nil:
		return first, certain
	case f.parent.kind == makeTool || isOneOf(f.parent.Program, []string{"ninja", "xargs", "cargo"}):
		// It has kept going. Probes and ignored errors tend to come early, so the last failure is the safest.
		return failed[len(failed)-1], likely
	}
	return nil, likely
}

// ofOther wants the child to be the last sign of life, since nothing is known of the parent's ways.
func (f family) ofOther() (*node, evidence) {
	isLast := func(child *node) bool { return f.wasFinal(child) && f.parent.endedSoonAfter(*child.ended()) }
	if child := f.lastWithSameStatus(); child != nil && isLast(child) {
		return child, certainIf(isDistinctive(child.status()))
	}
	// A script that checks its children fails with a status of its own.
	return firstToEnd(f.failed, func(child *node) bool {
		isTelling := child.death != nil || child.fatalRefusal() != nil || child.kind == driver || child.kind == makeTool
		return isTelling && !child.wasEndedByTheJob() && isLast(child)
	}), likely
}

// firstToEnd returns the first to end of the processes that match, or nil. Their ends must be known.
func firstToEnd(all []*node, matches func(*node) bool) (first *node) {
	for _, n := range all {
		if matches(n) && (first == nil || *n.ended() < *first.ended()) {
			first = n
		}
	}
	return first
}
