package diff

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/text"
)

// A percentage cannot judge a small change, because heaps and browsers grow in steps, which
// land on one test in one run and on another in the next. A change is small if it is at most
// smallChangeBytes, or what the mark's processes held at its start over smallChangeDivisor.
const (
	smallChangeBytes   = 8 << 20
	smallChangeDivisor = 10
)

// maxNamedMarks is how many marks the gate's message names.
const maxNamedMarks = 3

// judgeMarks compares the growth of each mark with its own baseline, and warns of those that have none.
func (d *Diff) judgeMarks(gate *report.Gate, limit Growth) error {
	var within, small, noisy, over, unjudged []Named
	starts, skipped := markStarts(d.after), skippedMarks(d.after)
	firstPeaks := d.peaksOfFirstTests()
	for _, m := range d.MarksGrowth {
		switch {
		case d.markKinds[m.Name] == report.LoadMark:
			// Whichever file is loaded first also pays for the compiler and for shared imports.
		case m.Only == "old", skipped[m.Name]:
		case m.Delta == nil:
			unjudged = append(unjudged, m)
		case !limit.allows(*m.Old).IsUint64():
			return limit.errTooLarge()
		case limit.covers(*m.Old, *m.New):
			within = append(within, m)
		case limit.percent != nil && isSmall(m, starts[m.Name], firstPeaks):
			small = append(small, m)
		case m.isWithinNoise():
			noisy = append(noisy, m)
		default:
			over = append(over, m)
		}
	}
	if len(unjudged) > 0 {
		count := counted(len(unjudged), d.noun(unjudged...), "that is", "that are")
		d.Warnings = append(d.Warnings, "--max-mark-growth leaves out "+count+" new, or whose growth a report lacks")
	}
	d.leaveOutNoisy(noisy)

	judged := slices.Concat(over, small, within)
	switch {
	case len(over) > 0:
		d.failMarks(gate, limit, over)
	case len(judged) > 0:
		gate.Verdict = report.Passed
		gate.Value = new(uint64)
		gate.Message = counted(len(within), d.noun(judged...), "is", "are") + " within the limit of " + limit.given
		if len(small) > 0 {
			gate.Message += ", and " + text.Count(len(small), "change is", "changes are") + " too small to judge"
		}
	case len(noisy) > 0:
		gate.MarkExcused("every " + d.noun(noisy...).One + " is too noisy to judge")
	default:
		gate.MarkUnproven("no " + d.noun(unjudged...).One + " has a known growth in both the old and the new report")
	}
	gate.Doubt(d.after.MarkDoubts()...)
	gate.Doubt(d.after.Job.UncountedDoubt())
	return nil
}

// failMarks names the marks that are over the limit, with the largest rise first.
func (d *Diff) failMarks(gate *report.Gate, limit Growth, over []Named) {
	gate.Verdict = report.Failed
	gate.Value = new(over[0].size())
	gate.Limit = limit.allows(*over[0].Old).Uint64()
	gate.Message = fmt.Sprintf("%s more than before, over the limit of %s: %s",
		counted(len(over), d.noun(over...), "grows", "grow"), limit.given, describeMarks(over))
	notPolled := func(r *report.Report) bool { return !r.IsPolled() }
	if notPolled(d.after) && !slices.ContainsFunc(d.before, notPolled) {
		gate.MarkExcused("the old evidence was polled, which misses brief peaks")
	}
	isSound := func(r *report.Report) bool { return len(r.MarkDoubts()) == 0 }
	if !slices.ContainsFunc(d.before, isSound) {
		gate.MarkExcused("in the old evidence " + d.before[0].MarkDoubts()[0])
	}
}

func (d *Diff) leaveOutNoisy(noisy []Named) {
	for _, m := range noisy {
		d.NoisyMarks = append(d.NoisyMarks, m.Name)
	}
	if len(noisy) > 0 {
		count := counted(len(noisy), d.noun(noisy...), "whose baselines differ", "whose baselines differ")
		d.Warnings = append(d.Warnings, "--max-mark-growth leaves out "+count+" too much to judge: "+describeMarks(noisy))
	}
}

// counted returns a number with its noun and the matching verb: "1 test is", "2 tests are".
func counted(n int, noun report.Noun, verbForOne, verbForMany string) string {
	return text.Count(n, noun.One+" "+verbForOne, noun.Many+" "+verbForMany)
}

// isSmall takes what the mark's processes held at its start.
func isSmall(m Named, start uint64, firstPeaks map[string]Change) bool {
	rise := m.size()
	// What a browser still does to start falls before its worker's first test in one run, and into it in the next.
	// That moves the test's start and its growth, but not its peak.
	if peak, isFirst := firstPeaks[m.Name]; isFirst && peak.Delta != nil {
		rise = min(rise, *peak.New-min(*peak.New, *peak.Old))
	}
	return rise <= max(smallChangeBytes, start/smallChangeDivisor)
}

// peaksOfFirstTests returns the change in the peak of each test with which a worker of the new report began.
func (d *Diff) peaksOfFirstTests() map[string]Change {
	type start struct {
		name string
		at   report.Millis
	}
	firstOf := map[string]start{}
	for _, m := range d.after.Marks {
		for _, s := range m.Spans {
			if m.Kind != report.TestMark || s.Process == nil {
				continue
			}
			if first, found := firstOf[*s.Process]; !found || s.Started < first.at {
				firstOf[*s.Process] = start{m.Name, s.Started}
			}
		}
	}
	peaks := map[string]Change{}
	for _, first := range firstOf {
		peaks[first.name] = Change{}
	}
	for _, m := range d.MarksMemory {
		if _, isFirst := peaks[m.Name]; isFirst {
			peaks[m.Name] = m.Change
		}
	}
	return peaks
}

// isWithinNoise reports whether the new figure exceeds the highest old one by no more than the range of the old ones.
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

func skippedMarks(r *report.Report) map[string]bool {
	skipped := map[string]bool{}
	for _, m := range r.Marks {
		if m.WasSkipped() {
			skipped[m.Name] = true
		}
	}
	return skipped
}

func describeMarks(marks []Named) string {
	var parts []string
	for _, m := range marks[:min(len(marks), maxNamedMarks)] {
		row := m.row(text.Bytes)
		parts = append(parts, fmt.Sprintf(`"%s" grew by %s, against %s`, m.Name, row.New, cmp.Or(row.Range, row.Old)))
	}
	if more := len(marks) - len(parts); more > 0 {
		parts = append(parts, "and "+text.Count(more, "other", "others"))
	}
	return strings.Join(parts, "; ")
}
