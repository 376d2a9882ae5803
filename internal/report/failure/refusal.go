package failure

import "github.com/brood/brood/internal/report"

// FatalRefusals reports for each of a job's limits whether its process then failed, whatever became of the job.
// It does not count an exit code in a test that has passed, which may have been about that limit.
func FatalRefusals(r *report.Report) []bool {
	if len(r.Limits) == 0 {
		return nil
	}
	isFatal := make([]bool, len(r.Limits))
	nodes, _ := newTree(r)
	for i := range nodes {
		n := &nodes[i]
		if refusal := n.fatalRefusal(); refusal != nil && (n.death != nil || n.marks[n.lastMark()] != passed) {
			isFatal[refusal.index] = true
		}
	}
	return isFatal
}

// A refusal is one of the report's limits, with its position.
type refusal struct {
	*report.Refusal
	index int
}

// position returns nil for a nil refusal.
func (r *refusal) position() *int {
	if r == nil {
		return nil
	}
	return new(r.index)
}

// latestRefusal returns the last of the process's refusals that match, or nil.
func (n *node) latestRefusal(matches func(*report.Refusal) bool) (latest *refusal) {
	for i := range n.refusals {
		if r := &n.refusals[i]; matches(r.Refusal) && (latest == nil || r.LastAt >= latest.LastAt) {
			latest = r
		}
	}
	return latest
}

// fatalRefusal returns the refusal after which the process did nothing but fail, or nil.
func (n *node) fatalRefusal() *refusal {
	if len(n.refusals) == 0 || !n.HasFailed() || n.wasSignalled() {
		return nil
	}
	wentOnUntil := n.Started
	if n.lastTry != nil {
		wentOnUntil = n.lastTry.Started
	}
	if len(n.children) > 0 {
		wentOnUntil = max(wentOnUntil, n.children[len(n.children)-1].Started)
	}
	return n.latestRefusal(func(r *report.Refusal) bool {
		if n.death != nil && n.death.Cause == report.OutOfMemory && n.death.Scope != report.HeapScope {
			return r.Resource == report.MemoryResource
		}
		isKilled := n.death != nil && (n.death.Cause == report.OOM || n.death.Cause == report.Killed)
		return !isKilled && r.LastAt >= wentOnUntil && n.endedSoonAfter(r.LastAt)
	})
}

// refusal returns what the worker was refused just before its test failed, or for most of the time from a first
// refusal in that test on. It returns nil for none. Only the times of the first and the last refusal are known.
func (t *try) refusal() *refusal {
	isDuring := func(at report.Millis) bool { return at >= t.Started && at <= t.Ended }
	isAtTheEnd := func(at report.Millis) bool { return isDuring(at) && isPrompt(t.Ended-at, t.Timing) }
	return t.worker.latestRefusal(func(r *report.Refusal) bool {
		hasLasted := isDuring(r.At) && isDuring(r.LastAt) && r.LastAt-r.At > t.Ended-r.LastAt
		return isAtTheEnd(r.At) || isAtTheEnd(r.LastAt) || hasLasted
	})
}
