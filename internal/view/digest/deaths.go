package digest

import (
	"fmt"
	"maps"
	"slices"

	"github.com/brood/brood/internal/report"
)

// minGrouped is how many similar deaths it takes for them to share one entry.
const minGrouped = 3

// DeathsTitle says "Crashed" or "Died", whichever is true of all of a report's deaths.
func DeathsTitle(r *report.Report) string {
	if r.DeathCount() > r.Totals.Crashed {
		return "Died"
	}
	return "Crashed"
}

// deaths lists the heaviest first. Many similar deaths are shown as their count and their heaviest.
func (b builder) deaths() Section {
	process := func(d report.Death) *report.Process { return b.index.Process(d.Process) }
	all := report.SortedBySize(b.Deaths, func(d report.Death) *uint64 { return heldAtEnd(process(d)) })
	type kind struct{ title, how string }
	kindOf := func(d report.Death) kind { return kind{process(d).Title(), d.How(process(d))} }
	similar := map[kind][]report.Death{}
	for _, d := range all {
		k := kindOf(d)
		similar[k] = append(similar[k], d)
	}
	shown := map[kind]bool{}
	all = slices.DeleteFunc(all, func(d report.Death) bool {
		k := kindOf(d)
		isShown := shown[k]
		shown[k] = len(similar[k]) >= minGrouped
		return isShown
	})
	section := list(all, b.limit, func(d report.Death) Entry { return b.death(d, similar[kindOf(d)]) })
	section.Total += b.DeathCount() - len(b.Deaths) // The report does not list the folded ones.
	return section
}

// death describes one death, or all the similar ones if they are many.
func (b builder) death(d report.Death, similar []report.Death) Entry {
	p := b.index.Process(d.Process)
	entry := processEntry(p, heldAtEnd(p), d.Where(b.index))
	entry.What += " " + d.How(p) + d.When(p)
	if len(similar) >= minGrouped {
		entry.What = fmt.Sprintf("%d × %s %s; the heaviest (pid %d)%s", len(similar), p.Title(), d.How(p), p.PID, d.When(p))
		otherMarks := map[string]bool{}
		for _, other := range similar {
			otherMarks[other.Mark] = true
		}
		delete(otherMarks, d.Mark)
		delete(otherMarks, "")
		if len(otherMarks) > 0 {
			noun := b.index.Noun(slices.Collect(maps.Keys(otherMarks))...)
			entry.Detail = joinPhrases(entry.Detail, "the rest in "+noun.More(len(otherMarks)))
		}
	}
	return entry
}

// heldAtEnd is the private memory at the end, or the peak if that is unknown.
func heldAtEnd(p *report.Process) *uint64 {
	if p.Exit != nil && p.Exit.PrivateBytes != nil {
		return p.Exit.PrivateBytes
	}
	return p.PeakPrivateBytes
}
