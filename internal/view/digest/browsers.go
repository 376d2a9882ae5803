package digest

import (
	"fmt"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/brood/brood/internal/browser"
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/text"
)

// census counts the members of one browser or more.
type census struct {
	heaviest            report.Browser
	root                *report.Process
	browsers, processes int
	byRole              map[report.Role]int
}

// browsers describes each browser, and each program that ran as a browser.
func (m maker) browsers() (each, programs Section) {
	sorted := slices.SortedStableFunc(slices.Values(m.Browsers), func(a, b report.Browser) int {
		return report.HeavierFirst(a.PeakPrivateBytes, b.PeakPrivateBytes)
	})
	var singles, groups []*census
	countedIn := map[string][2]*census{}
	byTitle := map[string]*census{}
	for _, b := range sorted {
		root := m.index.Process(b.Root)
		group := byTitle[root.Title()]
		if group == nil {
			group = &census{heaviest: b, root: root, byRole: map[report.Role]int{}}
			byTitle[root.Title()] = group
			groups = append(groups, group)
		}
		group.browsers++
		group.processes += b.Processes
		single := &census{b, root, 1, b.Processes, map[report.Role]int{}}
		singles = append(singles, single)
		countedIn[b.Root] = [2]*census{single, group}
	}
	for i := range m.Processes {
		if p := &m.Processes[i]; p.Browser != nil {
			if in, ok := countedIn[*p.Browser]; ok {
				in[0].byRole[p.Role]++
				in[1].byRole[p.Role]++
			}
		}
	}
	return list(singles, m.limit, (*census).entry), list(groups, m.limit, (*census).entry)
}

func plural(role browser.Role) string {
	switch role {
	case browser.GPU, browser.Utility, browser.Crashpad:
		return role.String()
	default:
		return role.String() + "s"
	}
}

func (c *census) entry() Entry {
	what := phrases(c.root.Label(), Processes(c.processes))
	if c.browsers > 1 {
		what = fmt.Sprintf("%s, the heaviest of %s; %s in all", c.root.Title(), humanize.Comma(int64(c.browsers)), Processes(c.processes))
	}
	var roles []string
	rest := c.processes
	for role := browser.Browser; int(role) < browser.Roles; role++ {
		if n := c.byRole[report.Role(role.String())]; n > 0 {
			roles = append(roles, text.Count(n, role.String(), plural(role)))
			rest -= n
		}
	}
	if rest > 0 {
		roles = append(roles, text.Count(rest, "other", "others"))
	}
	return Entry{Bytes: c.heaviest.PeakPrivateBytes, What: what, Detail: phrases(roles...), Process: c.root.ID}
}
