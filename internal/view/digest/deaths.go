package digest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/brood/brood/internal/report"
)

// leastGrouped is how many deaths of one kind become one entry.
const leastGrouped = 3

const heapGuess = "its heap limit is the likely cause, but that is a guess"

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
	counts := map[kind]int{}
	for _, d := range all {
		counts[kindOf(d)]++
	}
	told := map[kind]bool{}
	all = slices.DeleteFunc(all, func(d report.Death) bool {
		k := kindOf(d)
		isTold := told[k]
		told[k] = counts[k] >= leastGrouped
		return isTold
	})
	return list(all, b.limit, func(d report.Death) Entry {
		p := process(d)
		entry := processEntry(p, heldAtEnd(p), report.InMark(d.Mark))
		if n := counts[kindOf(d)]; n >= leastGrouped {
			entry.What = fmt.Sprintf("%d × %s, of which the heaviest, pid %d,", n, p.Title(), p.PID)
		}
		entry.What += " " + d.How(p)
		if p.Exit != nil {
			entry.What += report.At(p.Exit.At)
		}
		if p.LooksOutOfHeap() {
			entry.Detail = strings.TrimPrefix(entry.Detail+"; "+heapGuess, "; ")
		}
		return entry
	})
}

// heldAtEnd is the private memory at the end, or the peak if that is unknown.
func heldAtEnd(p *report.Process) *uint64 {
	if p.Exit != nil && p.Exit.PrivateBytes != nil {
		return p.Exit.PrivateBytes
	}
	return p.PeakPrivateBytes
}
