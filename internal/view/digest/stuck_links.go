package digest

import (
	"cmp"
	"slices"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/text"
)

// maxLinkLines is the most that a chain takes below its heading.
const maxLinkLines = 4

// links has a line for each link that matters. A run of parents that wait for their children shares one.
func (c chainWords) links() (lines []string) {
	var waits []string
	links := c.chain.Links
	for i := 0; i < len(links); i++ {
		end := i
		for end < len(links) && c.isDescent(end) {
			end++
		}
		var line string
		switch {
		case end > i:
			line = c.descent(i, end)
			i = end - 1
		case !c.isImplied(i):
			line = c.sentence(i)
			waits = append(waits, line)
		}
		if line != "" {
			lines = append(lines, line)
		}
	}
	if len(lines) == 0 {
		return []string{c.sentence(len(links) - 1)}
	}
	if len(lines) > maxLinkLines && len(waits) > 0 {
		lines = waits
	}
	if left := len(lines) - maxLinkLines + 1; left > 1 {
		lines = slices.Replace(lines, 1, 1+left, "and so on, through "+text.Count(left, "more wait", "more waits"))
	}
	return lines
}

func (c chainWords) process(i int) *report.Process { return c.index.Process(c.chain.Links[i].Process) }

// awaited returns the member that a link waits for, or nil.
func (c chainWords) awaited(i int) *report.Process {
	if i+1 < len(c.chain.Links) {
		return c.process(i + 1)
	}
	if w := c.chain.Links[i].Wait; w != nil && len(w.PIDs) > 0 {
		return c.live[w.PIDs[0]]
	}
	return nil
}

// isDescent reports whether a link only leads on to a child, or to the output of one.
func (c chainWords) isDescent(i int) bool {
	w, next := c.chain.Links[i].Wait, c.awaited(i)
	switch {
	case next == nil || c.chain.Links[i].State == report.StateBusy:
		return false
	case w == nil || w.On == report.OnChild || w.On == report.OnTimer:
		return true
	}
	return w.On == report.OnPipeRead && w.Detail == "" && c.descends(next, c.process(i))
}

// descends reports whether live processes lead from an ancestor to p.
func (c chainWords) descends(p, ancestor *report.Process) bool {
	const generations = 16
	for range generations {
		if p.Parent == nil || p.ParentInferred || c.live[p.PID] != p {
			return false
		}
		if p = c.index.Process(*p.Parent); p == ancestor {
			return true
		}
	}
	return false
}

// descent words the links from first up to end. It is empty if the next line says enough.
func (c chainWords) descent(first, end int) string {
	last := c.awaited(end - 1)
	if first == 0 && (last.Browser != nil || c.chain.Mark == "" && c.heading() == "") {
		return ""
	}
	// An event loop may be waiting for any of its children, or for none, and a shell for another of them.
	isSure := func(l report.Link) bool {
		if l.Wait == nil || l.Wait.On == report.OnTimer {
			return false
		}
		return c.chain.Deadlock || !l.Wait.Polled && (l.Wait.On != report.OnChild || len(l.Wait.PIDs) == 1)
	}
	verb := " waits for "
	if w := c.chain.Links[first].Wait; w != nil && w.On == report.OnTimer {
		verb = " sleeps, and runs "
	} else if slices.ContainsFunc(c.chain.Links[first:end], func(l report.Link) bool { return !isSure(l) }) {
		verb = " runs "
	}
	return c.name(c.process(first)) + verb + c.name(last) + c.through(first+1, end)
}

// through names the first of these links that is no shell, since that is the program which a test knows it has run.
func (c chainWords) through(first, end int) string {
	for i := first; i < end && c.chain.Mark != ""; i++ {
		if p := c.process(i); p.Program != nil && p.Browser == nil && !p.Names().IsShell() {
			return ", through " + p.Title()
		}
	}
	return ""
}

// isImplied reports whether the last link is an idle process that the line before has named.
func (c chainWords) isImplied(i int) bool {
	link := c.chain.Links[i]
	if i == 0 || c.isDescent(i-1) || link.State != report.StateWaiting || c.orphanage(c.process(i)) != "" {
		return false
	}
	if link.Wait == nil {
		return true
	}
	isServer := c.chain.Links[i-1].Wait != nil && c.chain.Links[i-1].Wait.On == report.OnConnection
	return link.Wait.On == report.OnThread || link.Wait.On == report.OnTimer && link.Wait.Polled ||
		isServer && link.Wait.On == report.OnListener
}

// name calls a browser's process after its browser, since "utility" alone says nothing.
func (c chainWords) name(p *report.Process) string {
	if p.Browser == nil || *p.Browser == p.ID {
		return p.TitleWithPID()
	}
	family := "the browser"
	if i := slices.IndexFunc(c.Browsers, func(b report.Browser) bool { return b.Root == *p.Browser }); i >= 0 {
		family = cmp.Or(c.Browsers[i].Family, family)
	}
	return family + "'s " + p.TitleWithPID()
}

// orphanage says which parent has left a process behind. It is empty if the parent ran when brood looked.
func (c chainWords) orphanage(p *report.Process) string {
	if p.Parent == nil || p.ParentInferred || p.Browser != nil {
		return ""
	}
	parent := c.index.Process(*p.Parent)
	if parent.Exit == nil || c.live[parent.PID] == parent {
		return ""
	}
	how := parent.Fate()
	if parent.Exit.Signal == nil && (parent.Exit.Code == nil || *parent.Exit.Code == 0) {
		how = "exited" + report.At(parent.Exit.At)
	}
	return "its parent, " + parent.TitleWithPID() + ", " + how
}
