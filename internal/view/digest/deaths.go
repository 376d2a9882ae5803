package digest

import (
	"fmt"
	"slices"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/text"
)

// leastGrouped is how many deaths of one kind become one entry.
const leastGrouped = 3

const heapGuess = "likely at its heap limit (a guess)"

// DeathsTitle says "Crashed" or "Died", whichever is true of all of a report's deaths.
func DeathsTitle(r *report.Report) string {
	if r.DeathCount() > r.Totals.Crashed {
		return "Died"
	}
	return "Crashed"
}

// deaths has the heaviest first. Many of one kind are told by their heaviest.
func (b builder) deaths() Section {
	process := func(d report.Death) *report.Process { return b.index.Process(d.Process) }
	all := slices.SortedStableFunc(slices.Values(b.Deaths), func(x, y report.Death) int {
		return report.HeavierFirst(heldAtEnd(process(x)), heldAtEnd(process(y)))
	})
	type kind struct{ title, how string }
	kindOf := func(d report.Death) kind { return kind{process(d).Title(), d.How(process(d))} }
	counts, marks := map[kind]int{}, map[kind]map[string]bool{}
	for _, d := range all {
		k := kindOf(d)
		if counts[k]++; marks[k] == nil {
			marks[k] = map[string]bool{}
		}
		marks[k][d.Mark] = true
	}
	told := map[kind]bool{}
	all = slices.DeleteFunc(all, func(d report.Death) bool {
		k := kindOf(d)
		isTold := told[k]
		told[k] = counts[k] >= leastGrouped
		return isTold
	})
	section := list(all, b.limit, func(d report.Death) Entry {
		p, k := process(d), kindOf(d)
		entry := processEntry(p, heldAtEnd(p), d.Where(p))
		entry.What += " " + d.How(p) + d.When(p)
		if counts[k] >= leastGrouped {
			entry.What = fmt.Sprintf("%d × %s %s; the heaviest (pid %d)%s", counts[k], k.title, k.how, p.PID, d.When(p))
			if others := len(marks[k]) - 1; others > 0 {
				entry.Detail = joinPhrases(entry.Detail, "the rest in "+text.Count(others, "more mark", "more marks"))
			}
		}
		if p.LooksOutOfHeap() {
			entry.Detail = joinPhrases(entry.Detail, heapGuess)
		}
		return entry
	})
	section.Total += b.DeathCount() - len(b.Deaths) // Those are folded.
	return section
}

// heldAtEnd is the private memory at the end, or the peak if that is unknown.
func heldAtEnd(p *report.Process) *uint64 {
	if p.Exit != nil && p.Exit.PrivateBytes != nil {
		return p.Exit.PrivateBytes
	}
	return p.PeakPrivateBytes
}
