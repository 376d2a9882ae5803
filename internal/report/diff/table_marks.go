package diff

import (
	"slices"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/text"
)

// Any test's figures move a little from run to run. A table shows a change from these amounts up, and one of time only
// from this percentage up too.
const (
	notablePercent = 20
	notableMillis  = 100
	notableBytes   = 1 << 20
)

// addMarks adds the tables of tests and steps. Their peaks have none, since those depend on what ran before them.
func (d *Diff) addMarks(t *tables) {
	var grown, slower, busier, added, unmatched, removed []*markChange
	for _, j := range d.Jobs {
		ranAll := !j.lacksNew && allOf(j.news(), func(r *report.Report) bool { return r.Unfinished() == "" })
		for _, m := range j.marks {
			// A file or a fixture comes and goes with its tests.
			isTest := (&report.Mark{Kind: m.kind}).IsTestOrStep()
			switch {
			case m.only == "new" && isTest && j.lacksOld:
				unmatched = append(unmatched, m)
			case m.only == "new" && isTest:
				added = append(added, m)
			case m.only == "old" && isTest && ranAll:
				removed = append(removed, m)
			}
			// Whichever file is loaded first also pays for the compiler and for shared imports.
			if growth := m.changes[growthOfMark]; m.kind != report.LoadMark && growth.isNotable(notableBytes, 0) {
				grown = append(grown, m)
			}
			if isTest && m.changes[durationOfMark].isNotable(notableMillis, notablePercent) {
				slower = append(slower, m)
			}
			if isTest && m.changes[cpuOfMark].isNotable(notableMillis, notablePercent) {
				busier = append(busier, m)
			}
		}
	}
	t.add("Growth by "+nounFor(grown).One, listMarks(grown, growthOfMark), text.Bytes)
	t.add("Wall time by "+nounFor(slower).One, listWallTimes(slower), formatMillis)
	t.add("CPU time by "+nounFor(busier).One, listMarks(busier, cpuOfMark), formatMillis)
	t.add("New "+nounFor(added).Many+", and their growth", listMarks(added, growthOfMark), text.Bytes)
	t.add("Growth of "+nounFor(unmatched).Many+" without a baseline", listMarks(unmatched, growthOfMark), text.Bytes)
	t.add("Removed "+nounFor(removed).Many, listMarks(removed, growthOfMark), text.Bytes)
}

// isNotable also needs the new figure to lie outside the baselines' own range.
func (c Change) isNotable(amount, percent uint64) bool {
	if c.Delta == nil || c.OldMax != nil && *c.OldMin <= *c.New && *c.New <= *c.OldMax {
		return false
	}
	return c.size() >= max(amount, *c.Old/100*percent)
}

// listWallTimes says of each test whether it was starved, since the runner is then to blame.
func listWallTimes(marks []*markChange) []Named {
	list := make([]Named, len(marks))
	for i, m := range marks {
		list[i] = m.named(durationOfMark)
		if m.now.Is(report.Starved) {
			list[i].Name += " [starved]"
		} else if !slices.ContainsFunc(m.olds, func(old use) bool { return !old.Is(report.Starved) }) {
			list[i].Name += " [was starved]"
		}
	}
	slices.SortStableFunc(list, largestFirst)
	return list
}
