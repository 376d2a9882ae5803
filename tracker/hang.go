package tracker

import (
	"time"

	"github.com/brood/brood/internal/report"
)

// Activity is what a live process was doing when [Tracker.Explain] looked. Later versions may add fields.
type Activity struct {
	// State is "busy", "waiting" or "suspended". It is empty if it is unknown.
	State string
	// WaitsFor is what its threads wait for. If that is unknown or incomplete, Unknown says why.
	WaitsFor []Wait
	Unknown  string
}

// Wait is one thing that a process waits for. Later versions may add fields.
type Wait struct {
	// On is "child", "pipe_read", "pipe_write", "lock", "connection", "listener", "input", "disk", "timer" or "thread".
	On string
	// Detail is a path, a peer's address or a port, if there is one. It can hold arbitrary bytes.
	Detail string
	// PIDs lists the processes that could end the wait. They need not be in the tree.
	PIDs []int
	// Silent is how long a TCP connection has carried no data. It is nil for other waits.
	Silent *time.Duration
}

// Chain leads from a running test, or else from the root, to the process that waits for no other. Later versions may
// add fields.
type Chain struct {
	// Verdict is "stuck", "busy", "waiting", "progressing" or "unknown".
	Verdict string
	// Test is the name that an adapter or `brood mark` has given. It is empty for none.
	Test  string
	Links []Link
	// Deadlock says that the last link waits for an earlier one.
	Deadlock bool
}

// Link is one process of a chain. Later versions may add fields.
type Link struct {
	Process ID
	// Wait is the one of its waits that matters. It is nil if none does, or if they are unknown.
	Wait *Wait
}

func activityOf(from report.Activity) Activity {
	return Activity{State: string(from.State), WaitsFor: convert(from.Waits, waitOf), Unknown: from.WaitsUnknown}
}

func waitOf(from report.Wait) Wait {
	w := Wait{On: string(from.On), Detail: from.Detail, PIDs: from.PIDs}
	if from.Silent != nil {
		w.Silent = new(from.Silent.Duration())
	}
	return w
}

func chainOf(from report.Chain) Chain {
	links := convert(from.Links, linkOf)
	return Chain{Verdict: string(from.Verdict), Test: from.Mark, Links: links, Deadlock: from.Deadlock}
}

func linkOf(from report.Link) Link {
	link := Link{Process: parseID(from.Process)}
	if from.Wait != nil {
		link.Wait = new(waitOf(*from.Wait))
	}
	return link
}
