package diff

import (
	"cmp"
	"maps"
	"slices"

	"github.com/brood/brood/internal/report"
)

// The figures of a mark that are compared.
const (
	privateOfMark = iota
	memoryOfMark
	growthOfMark
	durationOfMark
	cpuOfMark
	figuresOfMark
)

// markChange is one mark in the baselines and on the new side.
type markChange struct {
	name, kind string
	// job, shard and only are as in [Named].
	job   string
	shard *report.Shard
	only  string
	// now is the new mark, and in its report. Both are nil if only the baselines have it.
	now     *report.Mark
	in      *input
	changes [figuresOfMark]Change
	// olds has the uses that it is compared with.
	olds []use
}

// use is a mark in one report.
type use struct {
	*report.Mark
	in *input
}

// compareMarks pairs marks by name, in whichever shard each ran. A name that several new shards have, as a step of
// the set-up does, is paired by shard too.
func compareMarks(olds, news []*input) (changes []*markChange) {
	oldUses, newUses := usesByName(olds), usesByName(news)
	// A report that may have missed every mark proves nothing by lacking one.
	mayLackAll := func(r *report.Report) bool { return !r.Evidence.Complete && len(r.Marks) == 0 }
	onlyOld, onlyNew := "old", "new"
	if anyOf(news, mayLackAll) {
		onlyOld = ""
	}
	if allOf(olds, mayLackAll) {
		onlyNew = ""
	}
	for _, name := range slices.Sorted(maps.Keys(newUses)) {
		for _, now := range newUses[name] {
			before := oldUses[name]
			var shard *report.Shard
			if len(newUses[name]) > 1 {
				shard = now.in.Job.Shard
				inOtherShard := func(old use) bool { return old.in.place != now.in.place }
				if own := slices.DeleteFunc(slices.Clone(before), inOtherShard); len(own) > 0 {
					before = own
				}
			}
			m := newMarkChange(name, before, now)
			m.shard = shard
			if before == nil {
				m.only = onlyNew
			}
			changes = append(changes, m)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(oldUses)) {
		if newUses[name] == nil {
			m := newMarkChange(name, oldUses[name], use{})
			m.only = onlyOld
			changes = append(changes, m)
		}
	}
	return changes
}

// usesByName has at most one use for each report. Names that differ only in invalid bytes are equal once they have
// been read, and the one that grew most then stands for them.
func usesByName(reports []*input) map[string][]use {
	byName := map[string][]use{}
	for _, r := range reports {
		for i := range r.Marks {
			m := &r.Marks[i]
			uses := byName[m.Name]
			if last := len(uses) - 1; last < 0 || uses[last].in != r {
				byName[m.Name] = append(uses, use{m, r})
			} else if report.HeavierFirst(m.GrewBytes, uses[last].GrewBytes) < 0 {
				uses[last].Mark = m
			}
		}
	}
	return byName
}

func newMarkChange(name string, olds []use, now use) *markChange {
	m := &markChange{name: name, now: now.Mark, in: now.in, olds: olds}
	var before [figuresOfMark][]*uint64
	for _, old := range olds {
		m.kind = cmp.Or(old.Kind, m.kind)
		for i, figure := range markFigures(old.Mark) {
			before[i] = append(before[i], figure)
		}
	}
	var after [figuresOfMark]*uint64
	if now.Mark != nil {
		m.kind, after = cmp.Or(now.Kind, m.kind), markFigures(now.Mark)
	}
	for i := range m.changes {
		m.changes[i] = newChange(before[i], after[i])
	}
	return m
}

func markFigures(m *report.Mark) (figures [figuresOfMark]*uint64) {
	figures[privateOfMark], figures[memoryOfMark] = m.PeakPrivateBytes, m.PeakMemoryBytes
	// What a skipped test took is no baseline for the day on which it runs.
	if !m.WasSkipped() {
		figures[growthOfMark] = m.GrewBytes
		figures[durationOfMark], figures[cpuOfMark] = withoutRetries(m, m.Duration), withoutRetries(m, m.CPU)
	}
	return figures
}

// withoutRetries takes a sum over a mark's tries, and leaves out the share of those that were retries.
func withoutRetries(m *report.Mark, total *report.Millis) *uint64 {
	if tries := len(m.Spans); total != nil && m.Retries != nil && *m.Retries < tries {
		total = new(*total * report.Millis(tries-*m.Retries) / report.Millis(tries))
	}
	return wholeMillis(total)
}

func (m *markChange) named(figure int) Named {
	return Named{Name: m.name, Job: m.job, Shard: m.shard, Only: m.only, Change: m.changes[figure]}
}

func listMarks(marks []*markChange, figure int) []Named {
	list := make([]Named, len(marks))
	for i, m := range marks {
		list[i] = m.named(figure)
	}
	slices.SortStableFunc(list, largestFirst)
	return list
}

// nounFor returns what to call these marks.
func nounFor(marks []*markChange) report.Noun {
	kinds := make([]string, len(marks))
	for i, m := range marks {
		kinds[i] = m.kind
	}
	return report.NounFor(kinds...)
}
