package failure

import (
	"cmp"
	"slices"

	"github.com/brood/brood/internal/report"
)

// A node is a process with all that the report says about it elsewhere.
type node struct {
	*report.Process
	kind kind
	// children is in order of creation.
	children []*node
	death    *report.Death
	refusals []refusal
	// lastTry is the span that it began last, if it has set marks.
	lastTry *try
	// runsTests means that it is the worker of a test whose outcome is known.
	runsTests bool
	// failedTest is the first test that failed in the end, here or in a descendant that passed the failure up.
	failedTest *try
	// failedSuite is the child from which it has that test, if any.
	failedSuite *node
	// marks is shared by all nodes.
	marks map[string]outcome
}

// newTree returns a node for each process, and that of the job's command or nil. It leaves out the cycles of a
// damaged report.
func newTree(r *report.Report) (nodes []node, root *node) {
	index := r.Index()
	nodes = make([]node, len(r.Processes))
	marks := make(map[string]outcome, len(r.Marks))
	kinds := map[*report.Program]kind{}
	for i := range nodes {
		p := &r.Processes[i]
		if p.Program == nil {
			p = new(*p)
			p.Program = &report.Program{}
		}
		nodes[i] = node{Process: p, marks: marks}
		if !p.HasFailed() && p.Exit != nil && p.Exit.Code != nil {
			continue // No trail leads through a process that has succeeded.
		}
		if _, isKnown := kinds[p.Program]; !isKnown {
			kinds[p.Program] = kindOf(p.Program)
		}
		nodes[i].kind = kinds[p.Program]
	}
	find := func(id string) *node {
		if i := index.Position(id); i >= 0 {
			return &nodes[i]
		}
		return nil
	}
	for i := range r.Deaths {
		if n := find(r.Deaths[i].Process); n != nil {
			n.death = &r.Deaths[i]
		}
	}
	for i := range r.Limits {
		if n := find(r.Limits[i].Process); n != nil {
			n.refusals = append(n.refusals, refusal{Refusal: &r.Limits[i], index: i})
		}
	}
	for i := range r.Marks {
		marks[r.Marks[i].Name] = addTries(&r.Marks[i], find)
	}
	var parents []*node
	for i, parent := range index.Tree() {
		if parent < 0 {
			continue
		}
		if len(nodes[parent].children) == 0 {
			parents = append(parents, &nodes[parent])
		}
		nodes[parent].children = append(nodes[parent].children, &nodes[i])
	}
	for _, parent := range slices.Backward(parents) {
		parent.inheritFailedTest()
	}
	return nodes, find(r.Job.Root)
}

// ended returns when the process ended, or was found gone. It is nil if that is unknown.
func (n *node) ended() *report.Millis {
	if n.Exit == nil {
		return nil
	}
	return cmp.Or(n.Exit.At, n.Exit.NoticedAt)
}

// status returns what a shell would give as $?, or 0 if that is unknown.
func (n *node) status() int {
	switch {
	case !n.HasFailed():
		return 0
	case n.Exit.Signal != nil:
		return signalBase + *n.Exit.Signal
	}
	return *n.Exit.Code
}

// signalBase is what a shell or a JVM adds to a signal's number to make an exit code.
const signalBase = 128

// A process that gives up prints why and ends, which takes less than promptness if it has a CPU.
// maxStarved bounds what is added for its waits, since those are known only for its whole life.
const (
	promptness report.Millis = 500
	maxStarved report.Millis = 4500
)

// isPrompt reports whether a process with this timing could have taken so long only to react.
func isPrompt(delay report.Millis, t report.Timing) bool {
	return delay <= promptness+min(*cmp.Or(t.Starved, new(report.Millis)), maxStarved)
}

// endedSoonAfter reports whether the process ended as if in answer to something at that moment.
func (n *node) endedSoonAfter(moment report.Millis) bool {
	end := n.ended()
	return end != nil && *end >= moment && isPrompt(*end-moment, n.Timing)
}

// wasSignalled reports whether another process is known to have ended this one.
func (n *node) wasSignalled() bool {
	isForMemory := n.death != nil && n.death.IsForMemory()
	return n.Exit != nil && n.Exit.Sender != nil && n.Exit.Sender.PID != n.PID && !isForMemory
}

// hasCause reports whether brood saw why the process has failed.
func (n *node) hasCause() bool {
	return n.death != nil || n.wasSignalled() || n.fatalRefusal() != nil
}
