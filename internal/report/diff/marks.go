package diff

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/text"
)

// A percentage cannot judge a small change, because heaps and browsers grow in steps that
// fall to one test in one run and to another in the next. A change is small up to
// leastMarkBytes, or up to a part of what the mark's processes held at its start.
const (
	leastMarkBytes   = 8 << 20
	leastMarkDivisor = 10
)

// loadingSuffix ends the mark in which an adapter loads a file. Whichever file comes
// first also pays for the compiler and for shared imports, so no such mark is judged.
const loadingSuffix = " (loading)"

const namedMarks = 3

// judgeMarks holds each mark's growth against its own baseline.
func (d *Diff) judgeMarks(limit Growth) (report.Gate, error) {
	gate := report.Gate{Name: "max-mark-growth", Verdict: report.Passed, Processes: []string{}}
	var compared, small int
	var over, noisy []Named
	starts := markStarts(d.after)
	for _, m := range d.MarksGrowth {
		if m.Delta == nil || strings.HasSuffix(m.Name, loadingSuffix) {
			continue
		}
		compared++
		switch {
		case !limit.allows(*m.Old).IsUint64():
			return gate, limit.errTooLarge()
		case limit.covers(*m.Old, *m.New):
		case limit.percent != nil && m.size() <= max(leastMarkBytes, starts[m.Name]/leastMarkDivisor):
			small++
		case m.isWithinNoise():
			noisy = append(noisy, m)
		default:
			over = append(over, m)
		}
	}
	if worst := slices.Concat(over, noisy); len(worst) > 0 {
		gate.Value, gate.Limit = new(worst[0].size()), limit.allows(*worst[0].Old).Uint64()
	} else if compared > 0 {
		gate.Value = new(uint64)
	}

	gate.Message = text.Count(compared-small-len(noisy), "mark is", "marks are") + " within the limit of " + limit.given
	if small > 0 {
		gate.Message += ", and " + text.Count(small, "change is", "changes are") + " too small to judge"
	}
	switch {
	case compared == 0:
		gate.Message = "the limit is " + limit.given
		gate.MarkUnproven("no mark has a known growth in both the old and the new report")
	case len(over) > 0:
		gate.Verdict = report.Failed
		gate.Message = text.Count(len(over), "mark grows", "marks grow") + " more than before, over the limit of " + limit.given + ": " + describeMarks(over)
		if d.after.Source != polling && !slices.ContainsFunc(d.before, func(r *report.Report) bool { return r.Source != polling }) {
			gate.MarkUnproven("the old evidence was polled, which misses brief peaks")
		}
	case len(noisy) > 0:
		gate.MarkUnproven("the baselines of " + text.Count(len(noisy), "other", "others") + " differ too much to judge: " + describeMarks(noisy))
	case len(d.evidenceWarnings()) > 0:
		gate.MarkUnproven(unlikeEvidence)
	}
	return gate, nil
}

// isWithinNoise reports whether the new figure is no further above the highest old one than that is above the lowest.
func (c Change) isWithinNoise() bool {
	return c.OldMax != nil && *c.New <= *c.OldMax+(*c.OldMax-*c.OldMin)
}

// markStarts returns about what each mark's processes held when it began.
func markStarts(r *report.Report) map[string]uint64 {
	starts := map[string]uint64{}
	for _, m := range r.Marks {
		if peak, _ := m.Headline(); peak != nil && m.GrewBytes != nil {
			starts[m.Name] = *peak - min(*peak, *m.GrewBytes)
		}
	}
	return starts
}

func describeMarks(marks []Named) string {
	var parts []string
	for _, m := range marks[:min(len(marks), namedMarks)] {
		row := m.row(text.Bytes)
		parts = append(parts, fmt.Sprintf(`"%s" grew by %s, against %s`, report.Shorten(m.Name, 120), row.New, cmp.Or(row.Range, row.Old)))
	}
	if more := len(marks) - len(parts); more > 0 {
		parts = append(parts, "and "+text.Count(more, "other", "others"))
	}
	return strings.Join(parts, "; ")
}

// warnOfUnjudged tells of the new report's marks that the gate has nothing to hold against.
func (d *Diff) warnOfUnjudged() {
	var unjudged int
	for _, m := range d.MarksGrowth {
		if m.Delta == nil && m.Only != "old" && !strings.HasSuffix(m.Name, loadingSuffix) {
			unjudged++
		}
	}
	if unjudged > 0 {
		d.Warnings = append(d.Warnings, "--max-mark-growth leaves out "+text.Count(unjudged, "mark that is", "marks that are")+" new, or whose growth a report lacks")
	}
}
