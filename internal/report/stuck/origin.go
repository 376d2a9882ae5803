package stuck

import (
	"slices"
	"strings"

	"github.com/brood/brood/internal/report"
)

// An origin is where a chain starts: a running test with its worker, or the command with no mark. Its Since is then
// when the last mark ended.
type origin struct {
	report.RunningMark
	worker *node
}

// runningTests returns the innermost open marks, the oldest first.
func (g *graph) runningTests() (tests []origin) {
	marks := g.RunningMarks(g.now)
	// Going from the newest, a mark is left out if a later one lies inside it.
	next := map[*node]report.RunningMark{}
	for _, mark := range slices.Backward(marks) {
		worker := g.byID[mark.Worker]
		if worker == nil {
			continue
		}
		if later, isShared := next[worker]; !isShared || runBeside(mark, later) {
			tests = append(tests, origin{mark, worker})
		}
		next[worker] = mark
	}
	slices.Reverse(tests)
	// A script's step lies around the tests of the processes below it.
	hasTestBelow := make([]bool, len(g.live))
	for i, n := range slices.Backward(g.live) {
		for _, child := range n.children {
			_, hasTest := next[child]
			hasTestBelow[i] = hasTestBelow[i] || hasTest || hasTestBelow[child.position]
		}
	}
	return slices.DeleteFunc(tests, func(test origin) bool { return hasTestBelow[test.worker.position] })
}

// runBeside reports whether two marks of one process are Go's parallel tests, and not a test and its subtest.
func runBeside(earlier, later report.RunningMark) bool {
	return earlier.Kind == report.TestMark && later.Kind == report.TestMark &&
		!strings.HasPrefix(later.Name, earlier.Name+"/")
}

// isNew reports whether a process was started during the work that hangs.
func (o origin) isNew(n *node) bool { return n.Started >= o.Since }

// owns is like isNew, and also counts what the tests around that work have left. The command owns the whole job.
func (o origin) owns(n *node) bool {
	return o.Name == "" || o.isNew(n) || o.isLeftBy(n.Mark, &n.Started)
}

// hasUsed reports whether a socket was opened, or has carried data, during the work that hangs.
func (o origin) hasUsed(n *node, w *report.Wait, now report.Millis) bool {
	return o.owns(n) && n != o.worker || o.Name == "" ||
		w.Opened != nil && *w.Opened >= o.Since || w.Silent != nil && now-*w.Silent >= o.Since
}

// isLeftBy reports whether something that was opened under a mark can be in the way of the job's end, or of the end of
// the file or step around that mark. For a running test, it is only scenery.
func (o origin) isLeftBy(mark string, opened *report.Millis) bool {
	switch {
	case mark == "" || mark == o.Name || o.Kind == report.TestMark:
		return false
	case o.Name == "":
		return true
	}
	return opened != nil && *opened >= o.Since || o.Kind == report.FileMark && strings.HasPrefix(mark, o.Name)
}

// isLeftover reports whether a test has left a socket that may be all that keeps its process alive.
func (o origin) isLeftover(n *node, w *report.Wait) bool {
	return o.isLeftBy(w.Mark, w.Opened) && (w.Main || n.mainWait() == nil)
}
