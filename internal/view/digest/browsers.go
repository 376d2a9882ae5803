package digest

import (
	"fmt"

	"github.com/brood/brood/internal/classify/browser"
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/text"
)

// browserGroup counts the members of one browser or more.
type browserGroup struct {
	heaviest            report.Browser
	root                *report.Process
	browsers, processes int
	byRole              map[report.Role]int
}

// browsers describes each browser, and each program that ran as a browser.
func (b builder) browsers() (each, programs Section) {
	var singles, groups []*browserGroup
	countedIn := map[string][2]*browserGroup{}
	byTitle := map[string]*browserGroup{}
	for _, instance := range b.HeaviestBrowsers() {
		root := b.index.Process(instance.Root)
		group := byTitle[root.Title()]
		if group == nil {
			group = &browserGroup{heaviest: instance, root: root, byRole: map[report.Role]int{}}
			byTitle[root.Title()] = group
			groups = append(groups, group)
		}
		group.browsers++
		group.processes += instance.Processes
		single := &browserGroup{
			heaviest: instance, root: root, browsers: 1, processes: instance.Processes, byRole: map[report.Role]int{},
		}
		singles = append(singles, single)
		countedIn[instance.Root] = [2]*browserGroup{single, group}
	}
	for i := range b.Processes {
		if p := &b.Processes[i]; p.Browser != nil {
			if in, ok := countedIn[*p.Browser]; ok {
				in[0].byRole[p.Role]++
				in[1].byRole[p.Role]++
			}
		}
	}
	return list(singles, b.limit, b.browser), list(groups, b.limit, b.browser)
}

func plural(role browser.Role) string {
	switch role {
	case browser.GPU, browser.Utility, browser.Crashpad:
		return role.String()
	}
	return role.String() + "s"
}

func (b builder) browser(g *browserGroup) Entry {
	processes := text.Processes(g.processes)
	what := joinPhrases(g.root.TitleWithPID(), processes)
	if g.browsers > 1 {
		what = fmt.Sprintf("%s, the heaviest of %s; %s in all", g.root.Title(), text.Number(g.browsers), processes)
	}
	var roles []string
	rest := g.processes
	for role := browser.Browser; int(role) < browser.Roles; role++ {
		if n := g.byRole[report.Role(role.String())]; n > 0 {
			roles = append(roles, text.Count(n, role.String(), plural(role)))
			rest -= n
		}
	}
	if rest > 0 {
		roles = append(roles, text.Count(rest, "other", "others"))
	}
	peak, _ := g.heaviest.Headline()
	return Entry{
		Bytes: peak, Split: splitPeaks(g.heaviest.PeakPrivateBytes, g.heaviest.MemoryPeak),
		What: what, Detail: joinPhrases(roles...), Process: g.root.ID,
	}
}
