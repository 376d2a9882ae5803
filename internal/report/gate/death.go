package gate

import (
	"fmt"
	"slices"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/text"
)

func judgeDeaths(r *report.Report, allowCrash []string) report.Gate {
	index := r.Index()
	allowed := allowedToCrash(r, index, allowCrash)
	deaths := slices.DeleteFunc(slices.Clone(r.Deaths), func(d report.Death) bool { return allowed[d.Process] })
	excused := len(r.Deaths) - len(deaths)

	g := countGate("fail-on-crash", r.DeathCount()-excused, "died")
	switch unlisted := r.DeathCount() - len(r.Deaths); {
	case len(deaths) > 0 || unlisted > 0 && len(allowCrash) == 0:
		id := func(d report.Death) string { return d.Process }
		fail(&g, deaths, len(deaths)+unlisted, id, func(d report.Death) string {
			p := index.Process(d.Process)
			return p.TitleWithPID() + " " + d.How(p) + d.When(p) + d.Where(index)
		})
		for _, name := range allowCrash {
			if len(allowedToCrash(r, index, []string{name})) == 0 {
				g.Message += fmt.Sprintf("; --allow-crash %q matched no process", name)
			}
		}
		return g
	case unlisted > 0:
		g.Value = nil
		g.Message = "--allow-crash names every listed process that died"
		g.MarkUnproven("the report does not list " + text.Count(unlisted, "other", "others") + "; raise --max-processes")
		return g
	case excused > 0:
		g.Message += ", apart from " + text.Processes(excused) + " that --allow-crash names"
	}
	// On incomplete evidence, Judge gives that as the reason.
	if r.Totals.Deaths == nil && r.Evidence.Complete {
		g.Value = nil
		g.MarkUnproven("the total number of deaths is unknown")
	}
	return g
}

// allowedToCrash returns the IDs of the processes that one of the names means. As
// with --keep, a name means a program or a container, and all that it starts.
func allowedToCrash(r *report.Report, index *report.Index, names []string) map[string]bool {
	if len(names) == 0 || len(r.Deaths) == 0 {
		return nil
	}
	containers := map[string]bool{}
	for i := range r.Containers {
		c := &r.Containers[i]
		containers[c.ID] = slices.ContainsFunc(names, c.IsNamedBy)
	}
	allowed := map[string]bool{}
	for i, parent := range index.Tree() { // A parent comes before its children.
		p := &r.Processes[i]
		parentAllowed := parent >= 0 && allowed[r.Processes[parent].ID]
		if parentAllowed || containers[p.Container] || slices.ContainsFunc(names, p.IsNamedBy) {
			allowed[p.ID] = true
		}
	}
	return allowed
}
