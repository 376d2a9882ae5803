package digest

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/brood/brood/internal/report"
)

// sentence says what the process of one link does.
func (c chainWords) sentence(i int) string {
	link := c.chain.Links[i]
	p := c.process(i)
	words := c.name(p) + " " + c.predicate(i, link)
	if p.Mark != "" && p.Mark != c.chain.Mark && p.Browser == nil && (link.Wait == nil || link.Wait.Mark == "") {
		words += `; it was started in "` + p.Mark + `"`
	}
	if orphanage := c.orphanage(p); orphanage != "" {
		words += "; " + orphanage
	}
	return words
}

func (c chainWords) predicate(i int, link report.Link) string {
	activity := now(c.process(i)).Activity
	switch {
	case link.Wait != nil && link.State == report.StateBusy:
		return "is busy, and " + c.wait(i, link.Wait)
	case link.State == report.StateSuspended && activity.SuspendedBy == report.ByDebugger:
		return "is suspended by a debugger"
	case link.State == report.StateSuspended:
		return "is suspended by " + cmp.Or(activity.SuspendedBy, "a signal")
	case link.State == report.StateBusy && activity.CPUs != nil:
		return "is busy, with " + cpuUse(*activity.CPUs)
	case link.State == report.StateBusy:
		return "is busy"
	case link.Wait != nil:
		return c.wait(i, link.Wait)
	case link.State == "":
		return withReason("is running; its waits could not be read", activity.WaitsUnknown)
	case activity.Waits == nil || activity.WaitsUnknown != "":
		return withReason("is idle; its waits could not be read", activity.WaitsUnknown)
	}
	return "is idle"
}

func cpuUse(cpus float64) string {
	if cpus >= 1.05 {
		return fmt.Sprintf("%.1f CPUs", cpus)
	}
	return fmt.Sprintf("%.0f%% of a CPU", 100*min(cpus, 1))
}

// wait puts the holder before the path, which can be long.
func (c chainWords) wait(i int, w *report.Wait) string {
	holder := c.holder(i, w)
	if w.Opening && w.On != report.OnConnection {
		return withReason("waits for a process to open the other end of a pipe", w.Detail)
	}
	switch w.On {
	case report.OnChild:
		return "waits for " + cmp.Or(holder, "a child")
	case report.OnLock:
		return withReason("waits for a lock"+around(" that ", holder, " holds"), w.Detail)
	case report.OnPipeWrite:
		return "is blocked writing" + around(" its ", streamName(w), "") + " to a full pipe" +
			around(", which ", holder, " has to read") + around(": ", pipePath(w), "")
	case report.OnPipeRead:
		if w.Detail == report.Stdin && !c.isInPipeline(i) {
			return "waits for input on stdin" + around(", from ", holder, "") + c.orIsHelper(holder)
		}
		return "reads a pipe" + around(" that ", holder, " holds open") + around(": ", pipePath(w), "")
	case report.OnInput:
		return "waits for input" + around(" on ", w.Detail, "")
	case report.OnConnection:
		return c.connection(w, holder)
	case report.OnListener:
		return "listens on " + cmp.Or(w.Detail, "a socket") + c.openedIn(w) + c.otherHandle(i, w)
	case report.OnDisk:
		return withReason("waits for a disk or a file system", w.Detail)
	case report.OnTimer:
		return c.timer(w, len(now(c.process(i)).Waits) == 1)
	case report.OnThread:
		if w.HasTimeout {
			return "is idle, as in a wait for a thread, a mutex or a timer"
		}
		return "is idle, as in a wait for a thread or a mutex"
	}
	return withReason("waits", w.Detail)
}

// isInPipeline reports whether a link's stdin comes from a member that has not started it.
func (c chainWords) isInPipeline(i int) bool {
	writer := c.awaited(i)
	return writer != nil && !c.descends(c.process(i), writer)
}

// orIsHelper hedges a wait for input that need not hold anything up.
func (c chainWords) orIsHelper(writer string) string {
	if writer == "" || c.chain.Verdict != report.ChainWaiting {
		return ""
	}
	return "; it may be an idle helper"
}

// otherHandle says what else may keep a process alive whose socket a test has left. The kernel does not show whether a
// runtime would exit in spite of that socket.
func (c chainWords) otherHandle(i int, w *report.Wait) string {
	joins := func(w report.Wait) bool { return w.Main && w.On == report.OnThread }
	switch {
	case w.Mark == "" || c.chain.Mark != "":
		return ""
	case slices.ContainsFunc(now(c.process(i)).Waits, joins):
		return "; it also waits for a thread"
	case w.HasTimeout:
		return "; it also has a timer set"
	}
	return ""
}

func (c chainWords) connection(w *report.Wait, peer string) string {
	words := "has a connection to "
	switch {
	case w.Accepted:
		words = "waits for its client at "
	case w.Opening:
		words = "waits to be accepted by "
	case w.Sending:
		words = "is blocked sending to "
	case w.Unanswered:
		words = "has no answer from "
	case !w.Polled:
		words = "waits for "
	}
	words += cmp.Or(w.Detail, "a peer") + around(", ", peer, "")
	if w.Silent != nil {
		words += ", silent for " + w.Silent.String()
	}
	return words + c.openedIn(w)
}

// holder names who could end a wait. It is empty if that is unknown.
func (c chainWords) holder(i int, w *report.Wait) string {
	switch p := c.awaited(i); {
	case p != nil && p.ID == c.chain.Links[i].Process && w.On == report.OnConnection:
		return "its own server"
	case p != nil && p.ID == c.chain.Links[i].Process:
		return "the same process"
	case p != nil:
		return c.name(p)
	case len(w.Outsiders) > 0:
		return w.Outsiders[0].Title() + " outside the job"
	case len(w.PIDs) == 0 && !w.PIDsIncomplete && hasLocalHolder(w):
		return "a process outside the job"
	}
	return ""
}

// hasLocalHolder reports whether a wait would have ended, had no process of this machine its other end.
func hasLocalHolder(w *report.Wait) bool {
	if w.On == report.OnConnection {
		peer, err := netip.ParseAddrPort(w.Detail)
		return err == nil && peer.Addr().Unmap().IsLoopback() && !w.Opening
	}
	return w.On == report.OnPipeRead || w.On == report.OnPipeWrite
}

func (c chainWords) openedIn(w *report.Wait) string {
	if w.Mark == c.chain.Mark {
		return ""
	}
	return around(`, opened in "`, w.Mark, `"`)
}

// timer tells a plain sleep from an idle event loop. In a test, that loop's timer is often just the harness's timeout.
func (c chainWords) timer(w *report.Wait, isOnlyWait bool) string {
	switch {
	case w.Detail == report.AnySignal:
		return "waits for a signal"
	case w.Detail == report.AnyChange:
		return "watches files for changes"
	case isOnlyWait || w.Main && !w.Polled && c.chain.Mark != "":
		return "sleeps"
	case c.chain.Mark == "":
		return "sleeps until a timer fires"
	}
	return "is idle, with a timer set"
}

func streamName(w *report.Wait) string {
	if w.Detail == "stdout" || w.Detail == "stderr" {
		return w.Detail
	}
	return ""
}

// pipePath is empty but for a named pipe.
func pipePath(w *report.Wait) string {
	if strings.HasPrefix(w.Detail, "/") {
		return w.Detail
	}
	return ""
}

// around returns nothing if the middle is empty.
func around(before, middle, after string) string {
	if middle == "" {
		return ""
	}
	return before + middle + after
}
