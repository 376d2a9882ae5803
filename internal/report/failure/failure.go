// Package failure finds where the failure of a job began.
//
// A job's log is full of failures that it recovered from, and brood sees only exits, times and marks. So the search
// starts at the command, whose failure is certain, and goes down only to a child whose failure it has passed on:
//
//   - A shell passes on the status of its last command.
//   - A driver, such as make or gcc, fails when a child does, and starts no more after that.
//   - A harness fails when a test does, although the worker that ran the test may exit 0.
//
// Some steps can only be likely. `cmd || true; exit 1` leaves the same exits as `set -e; cmd`. From the first such
// step on, the trail ends in [report.Failure.After], which views give as an observation and not as a cause.
package failure

import "github.com/brood/brood/internal/report"

// Find returns where the failure of a job began, in linear time. It returns nil for a job that has succeeded, is
// open or was stopped, and if the report does not list the command.
func Find(r *report.Report) *report.Failure {
	if r.Job.Interrupted() || r.Job.Status == nil || *r.Job.Status == 0 {
		return nil
	}
	_, root := newTree(r)
	if root == nil {
		return nil
	}
	// Where processes are missing from the list, any of them may have run after a child that seems to be the last.
	seesAll := r.Evidence.Complete && len(r.Folded) == 0
	t := trail{known: root, last: root}
	for {
		child, evidence := t.last.failedChild()
		test := t.last.failedTest
		switch {
		case child != nil && child.failedTest != nil && (child.failedTest == test || t.last.kind != other):
			t.follow(child, evidence == certain || t.last.failedWith(child))
		case test != nil && (test.worker == t.last || t.last.kind == other && t.last.isHarnessOf(t.last.failedSuite)):
			return t.endInTest(test)
		case child != nil:
			t.follow(child, evidence == certain && seesAll)
		case test != nil && t.last.kind == other:
			t.follow(t.last.failedSuite, t.last.failedWith(t.last.failedSuite))
		default:
			return t.end()
		}
	}
}

// A trail leads down from the command. All its steps as far as known are certain.
type trail struct {
	known, last *node
	// telling is the last process after known that a reader could tell from its ancestors. It is nil for none.
	telling *node
}

func (t *trail) follow(child *node, isCertain bool) {
	switch {
	case isCertain && t.known == t.last:
		t.known = child
	case child.kind != shell || child.Script != "" || child.hasCause():
		t.telling = child
	}
	t.last = child
}

// end is for a trail that has met no test that failed.
func (t *trail) end() *report.Failure {
	f := &report.Failure{Process: t.known.ID}
	last := t.known
	if t.telling != nil {
		last = t.telling
		f.After = last.ID
	}
	f.Mark = last.markAtEnd()
	f.Limit = last.fatalRefusal().position()
	return f
}

// endInTest looks for what has happened to a test's worker, or else below it, while the test ran.
func (t *trail) endInTest(test *try) *report.Failure {
	worker := test.worker
	if t.known != t.last { // A script may have got over the test's failure.
		return &report.Failure{Process: t.known.ID, After: worker.ID, Mark: test.mark.Name}
	}
	f := &report.Failure{Process: worker.ID, Mark: test.mark.Name, Outlived: !test.endedItsWorker()}
	if !f.Outlived && worker.hasCause() {
		f.Limit = worker.fatalRefusal().position()
		return f
	}
	victim := test.victim()
	if victim == nil || !victim.isUnexpected() {
		if f.Limit = test.refusal().position(); f.Limit != nil {
			return f
		}
	}
	if victim == nil {
		return f
	}
	f.Limit = victim.fatalRefusal().position()
	// A test that goes on for long after a browser's crash may have caused that on purpose.
	wentOn := victim.Browser != nil && !isPrompt(test.Ended-*victim.ended(), test.Timing)
	if victim.isUnexpected() && !wentOn {
		f.Process = victim.ID
		f.Outlived = false
	} else {
		f.After = victim.ID
	}
	return f
}
