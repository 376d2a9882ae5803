package stuck

import (
	"cmp"
	"slices"

	"github.com/brood/brood/internal/report"
)

// A node is a live process.
type node struct {
	*report.Process
	report.Activity
	// position is its place in the order of creation.
	position int
	// children lists its live children and, for a browser, all of that browser's processes.
	children []*node
	// top is its furthest ancestor that no ended process separates it from.
	top *node
	// Its descendants are those whose first lies between its own first and last.
	first, last int
	// lastChildExit is when a child of it last ended.
	lastChildExit report.Millis
}

// A graph has the live processes of a job.
type graph struct {
	*report.Report
	now report.Millis
	// live is in the order of creation.
	live  []*node
	byID  map[string]*node
	byPID map[int]*node
	// lastProcessEvent and lastMarkEvent are when a process, and a mark, last began or ended.
	lastProcessEvent, lastMarkEvent report.Millis
	// longestTest is the duration of the longest test that has ended.
	longestTest report.Millis
	isBusy      bool
}

func newGraph(r *report.Report) *graph {
	g := &graph{Report: r, now: r.Job.Duration, byID: map[string]*node{}, byPID: map[int]*node{}}
	for i := range r.Marks {
		for _, span := range r.Marks[i].Spans {
			g.lastMarkEvent = max(g.lastMarkEvent, span.Started)
			if span.Ended >= g.now {
				continue
			}
			g.lastMarkEvent = max(g.lastMarkEvent, span.Ended)
			if r.Marks[i].Kind == report.TestMark {
				g.longestTest = max(g.longestTest, span.Ended-span.Started)
			}
		}
	}
	for i := range r.Processes {
		g.add(&r.Processes[i])
	}
	g.numberTrees()
	return g
}

// add links a process only to those before it, so the tree can have no cycle.
func (g *graph) add(p *report.Process) {
	parent := g.named(p.Parent)
	g.lastProcessEvent = max(g.lastProcessEvent, p.Started)
	if p.Exit != nil {
		ended := *cmp.Or(p.Exit.At, p.Exit.NoticedAt, &p.Started)
		g.lastProcessEvent = max(g.lastProcessEvent, ended)
		if parent != nil {
			parent.lastChildExit = max(parent.lastChildExit, ended)
		}
		return
	}
	n := &node{Process: p, position: len(g.live)}
	if p.Now != nil {
		n.Activity = p.Now.Activity
	}
	if g.isBurst(n) {
		n.State = report.StateWaiting
	}
	n.top = n
	if parent = cmp.Or(g.named(p.Browser), parent); parent != nil {
		parent.children = append(parent.children, n)
		n.top = parent.top
	}
	g.isBusy = g.isBusy || n.State == report.StateBusy
	g.live = append(g.live, n)
	g.byID[p.ID] = n
	g.byPID[p.PID] = n
}

// isBurst reports whether a process was busy only while brood looked, as an idle runtime is that collects its garbage.
// Its whole CPU time is then too little for it to have kept that rate up.
func (g *graph) isBurst(n *node) bool {
	quiet := g.now - max(n.Started, g.lastMarkEvent)
	return n.isBusyAtTimes() && n.CPU != nil && float64(*n.CPU) < 0.75*n.cpus()*float64(quiet)
}

func (g *graph) named(id *string) *node {
	if id == nil {
		return nil
	}
	return g.byID[*id]
}

// numberTrees numbers the nodes depth first, so that isAbove takes constant time.
func (g *graph) numberTrees() {
	sizes := make([]int, len(g.live))
	for i, n := range slices.Backward(g.live) {
		sizes[i] = 1
		for _, child := range n.children {
			sizes[i] += sizes[child.position]
		}
	}
	free := 0
	for i, n := range g.live {
		if n.top == n {
			n.first = free
			free += sizes[i]
		}
		n.last = n.first
		for _, child := range n.children {
			child.first = n.last + 1
			n.last += sizes[child.position]
		}
	}
}

// holders returns the other members that could end a wait.
func (g *graph) holders(n *node, w *report.Wait) (holders []*node) {
	for _, pid := range w.PIDs {
		if holder := g.byPID[pid]; holder != nil && holder != n {
			holders = append(holders, holder)
		}
	}
	return holders
}

// isRecent reports whether too little time has passed since a moment to speak of a hang.
func (g *graph) isRecent(moment report.Millis) bool {
	const second report.Millis = 1000
	return g.now-moment < min(second, g.now/2)
}

func (n *node) isAbove(other *node) bool { return n.first < other.first && other.first <= n.last }

// isBusyAtTimes reports whether a process has used some CPU, and was asleep again when brood read it.
func (n *node) isBusyAtTimes() bool {
	return n.State == report.StateBusy && n.cpus() < mostOfACPU &&
		slices.ContainsFunc(n.Waits, func(w report.Wait) bool { return w.Main && w.On != report.OnThread })
}

func (n *node) inBrowser() bool { return n.Browser != nil }

func (n *node) cpus() float64 { return *cmp.Or(n.CPUs, new(0.0)) }

func (n *node) link(w *report.Wait) report.Link {
	return report.Link{Process: n.ID, State: n.State, Wait: w}
}

// mainWait returns the one thing for which the first thread is blocked, or nil. A wait for a thread is none, since the
// work is then on another. Nor is a runtime's wait for its next timer.
func (n *node) mainWait() *report.Wait {
	for i := range n.Waits {
		if w := &n.Waits[i]; blocksMain(w) && w.On != report.OnThread && (w.On != report.OnTimer || !n.hasThreads()) {
			return w
		}
	}
	return nil
}

// hasThreads reports whether some of its threads are idle, as those of a runtime are that moves work between them.
func (n *node) hasThreads() bool {
	return slices.ContainsFunc(n.Waits, func(w report.Wait) bool { return w.On == report.OnThread })
}

func blocksMain(w *report.Wait) bool { return w.Main && !w.Polled }
