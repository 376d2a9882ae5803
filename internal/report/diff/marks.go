package diff

import (
	"cmp"
	"fmt"
	"slices"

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

// judgeMarks compares the growth of each mark with its own baseline, and warns of those that have none.
func (d *Diff) judgeMarks(gate *report.Gate, limit Growth) error {
	var within, small, noisy, over, unjudged []*markChange
	isFirst := firstTests(d.news())
	for _, m := range d.marks {
		switch growth := m.changes[growthOfMark]; {
		case m.kind == report.LoadMark:
			// Whichever file is loaded first also pays for the compiler and for shared imports.
		case m.only == "old", m.now != nil && m.now.WasSkipped():
		case growth.Delta == nil:
			unjudged = append(unjudged, m)
		case !limit.allows(*growth.Old).IsUint64():
			return limit.errTooLarge()
		case limit.covers(*growth.Old, *growth.New):
			within = append(within, m)
		case limit.percent != nil && m.isSmall(isFirst[m.now]):
			small = append(small, m)
		case growth.isWithinNoise():
			noisy = append(noisy, m)
		default:
			over = append(over, m)
		}
	}
	if len(unjudged) > 0 {
		count := counted(len(unjudged), nounFor(unjudged), "that is", "that are")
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
		gate.Message = counted(len(within), nounFor(judged), "is", "are") + " within the limit of " + limit.given
		if len(small) > 0 {
			gate.Message += ", and " + text.Count(len(small), "change is", "changes are") + " too small to judge"
		}
	case len(noisy) > 0:
		gate.MarkExcused("every " + nounFor(noisy).One + " is too noisy to judge")
	default:
		gate.MarkUnproven("no " + nounFor(unjudged).One + " has a known growth in both the old and the new report")
	}
	var reports []*input
	for _, j := range d.Jobs {
		// A job without marks, such as one that lints, has nothing that this gate could miss.
		if len(j.marks) == 0 && len(d.marks) > 0 && allOf(j.news(), hasSoundMarks) {
			continue
		}
		reports = slices.Concat(reports, j.baselines(), j.news())
		for _, now := range j.news() {
			gate.Doubt(now.MarkDoubts()...)
			gate.Doubt(now.Job.UncountedDoubt())
			doubtEnd(gate, now)
		}
	}
	doubtEvidence(gate, reports, missesPeaks)
	return nil
}

func hasSoundMarks(r *report.Report) bool { return len(r.MarkDoubts()) == 0 && !r.HasGaps() }

// failMarks names the marks that are over the limit, with the largest rise first.
func (d *Diff) failMarks(gate *report.Gate, limit Growth, over []*markChange) {
	excuses := map[*input]string{}
	for _, p := range d.pairs {
		excuses[p.after] = excuseForMarks(p.job.baselines(), p.after)
	}
	// One job's excuse does not cover another's tests.
	certain := slices.DeleteFunc(slices.Clone(over), func(m *markChange) bool { return excuses[m.in] != "" })
	if len(certain) > 0 {
		over = certain
	}
	rises := listMarks(over, growthOfMark)
	gate.Verdict = report.Failed
	gate.Value = new(rises[0].size())
	gate.Limit = limit.allows(*rises[0].Old).Uint64()
	gate.Message = fmt.Sprintf("%s more than before, over the limit of %s: %s",
		counted(len(over), nounFor(over), "grows", "grow"), limit.given, describeMarks(rises))
	if excuse := excuses[over[0].in]; excuse != "" {
		gate.MarkExcused(excuse)
	}
}

// excuseForMarks says why the baselines may show less growth than there was, or is empty.
func excuseForMarks(olds []*input, now *input) string {
	switch {
	case len(olds) == 0:
	case !now.IsPolled() && allOf(olds, (*report.Report).IsPolled):
		return "the old evidence was polled, which misses brief peaks"
	case allOf(olds, func(r *report.Report) bool { return len(r.MarkDoubts()) > 0 }):
		return "in the old evidence " + olds[0].MarkDoubts()[0]
	}
	return ""
}

func (d *Diff) leaveOutNoisy(noisy []*markChange) {
	rises := listMarks(noisy, growthOfMark)
	for _, m := range rises {
		d.NoisyMarks = append(d.NoisyMarks, m.Name)
	}
	if len(noisy) > 0 {
		count := counted(len(noisy), nounFor(noisy), "whose baselines differ", "whose baselines differ")
		d.Warnings = append(d.Warnings, "--max-mark-growth leaves out "+count+" too much to judge: "+describeMarks(rises))
	}
}

// counted returns a number with its noun and the matching verb: "1 test is", "2 tests are".
func counted(n int, noun report.Noun, verbForOne, verbForMany string) string {
	return text.Count(n, noun.One+" "+verbForOne, noun.Many+" "+verbForMany)
}

// isSmall is for a mark whose growth has risen. isFirst says that a worker began with it.
func (m *markChange) isSmall(isFirst bool) bool {
	rise := m.changes[growthOfMark].size()
	// What a browser still does to start falls before its worker's first test in one run, and into it in the next.
	// That moves the test's start and its growth, but not its peak.
	if peak := m.changes[memoryOfMark]; isFirst && peak.Delta != nil {
		rise = min(rise, *peak.New-min(*peak.New, *peak.Old))
	}
	var atStart uint64
	if peak, _ := m.now.Headline(); peak != nil {
		atStart = *peak - min(*peak, *m.now.GrewBytes)
	}
	return rise <= max(smallChangeBytes, atStart/smallChangeDivisor)
}

// firstTests returns the tests with which the workers of the reports began.
func firstTests(reports []*input) map[*report.Mark]bool {
	type start struct {
		mark *report.Mark
		at   report.Millis
	}
	isFirst := map[*report.Mark]bool{}
	for _, r := range reports {
		byWorker := map[string]start{}
		for i := range r.Marks {
			m := &r.Marks[i]
			for _, s := range m.Spans {
				if m.Kind != report.TestMark || s.Process == nil {
					continue
				}
				if first, found := byWorker[*s.Process]; !found || s.Started < first.at {
					byWorker[*s.Process] = start{m, s.Started}
				}
			}
		}
		for _, first := range byWorker {
			isFirst[first.mark] = true
		}
	}
	return isFirst
}

func describeMarks(marks []Named) string {
	parts := make([]string, len(marks))
	for i, m := range marks {
		row := m.row(text.Bytes)
		parts[i] = fmt.Sprintf(`"%s"%s grew by %s, against %s`, m.Name, m.where(), row.New, cmp.Or(row.Range, row.Old))
	}
	return nameSome(parts, "; ")
}
