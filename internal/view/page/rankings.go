package page

import (
	"strings"

	"github.com/brood/brood/internal/report"
)

// One process has a different size in each list, so each list says what its sizes are.
const (
	sharesHint   = "Parts of the job's peak. A page that forks share counts for only one of them."
	ownPeaksHint = "Each one's own peak, at its own moment. A fork's includes the pages that it shares."
	groupsHint   = "The peak of each one's processes together, at its own moment."
	lastSizeHint = "Each one's last size. A fork's includes the pages that it shares."
)

// rankings writes the lists of processes, browsers and containers.
func (p *page) rankings() {
	d := p.d
	heaviest := list{id: "heaviest", title: "Heaviest processes", Section: d.Processes.Notable()}
	if d.Renderers.Total > 0 {
		heaviest = list{id: "renderers", title: "Heaviest renderers", Section: d.Renderers}
	}
	heaviest.hint, heaviest.layout = ownPeaksHint, withBars
	heaviest.more = func(i int) string { return timingWords(p.index.Process(heaviest.Entries[i].Process).Timing) }
	// These two are in the order of the digest's entries.
	browsers := p.r.HeaviestBrowsers()
	containers := report.SortedBySize(p.r.Containers, func(c report.Container) *uint64 { return c.PeakMemoryBytes })

	p.printf(`<div class="columns">`)
	for _, l := range []list{
		{
			id: "holders", title: "Who held what at the peak", hint: sharesHint,
			Section: d.Holders.Fit(maxRows), layout: withBars,
		},
		heaviest,
		{
			id: "browsers", title: "Browsers", hint: groupsHint, Section: d.Browsers, layout: twoLines,
			more: func(i int) string { return timingWords(browsers[i].Timing) },
		},
		{
			id: "containers", title: "Containers", hint: groupsHint, Section: d.Containers, layout: withBars,
			more: func(i int) string { return timingWords(containers[i].Timing) },
		},
		{id: "kept", title: "Kept running", hint: lastSizeHint, Section: d.Kept, layout: twoLines},
		{id: "zombies", title: "Zombies", Section: d.Zombies, layout: noSizes},
		{id: "profiles", title: "Profiles", Section: d.Profiles, layout: noSizes},
		{id: "folded", title: "Folded processes, by their heaviest", Section: d.Folded, layout: withBars},
	} {
		p.list(l)
	}
	p.printf("</div>\n")
}

// threadsWaited says that the wait is a sum, since it can exceed the wall time.
func threadsWaited(wait report.Millis) string {
	return "all threads together waited " + wait.String() + " for a CPU"
}

// timingWords returns what is known of the CPU time, the wait and the pace.
func timingWords(t report.Timing) string {
	var parts []string
	if t.CPU != nil {
		parts = append(parts, t.CPU.String()+" of CPU")
	}
	if t.CPUWait != nil {
		parts = append(parts, threadsWaited(*t.CPUWait))
	}
	if pace := paceOf(t); pace != "" {
		parts = append(parts, "pace: "+string(pace))
	}
	return strings.Join(parts, ", ")
}
