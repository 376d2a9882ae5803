package otlp

import (
	"cmp"
	"slices"

	tracepb "go.opentelemetry.io/proto/slim/otlp/trace/v1"

	"github.com/brood/brood/internal/report"
)

// MaxTries bounds the spans of tests and steps.
const MaxTries = 50_000

// try is one use of a test's or a step's name, by its positions in the report.
type try struct{ mark, span int }

// chooseTries returns at most MaxTries. Of more, it keeps the failed ones, and then the longest.
func chooseTries(r *report.Report) (tries []try, omitted int) {
	for i := range r.Marks {
		if m := &r.Marks[i]; m.IsTestOrStep() {
			for j := range m.Spans {
				tries = append(tries, try{mark: i, span: j})
			}
		}
	}
	if len(tries) <= MaxTries {
		return tries, 0
	}
	slices.SortFunc(tries, func(a, b try) int {
		x := &r.Marks[a.mark].Spans[a.span]
		y := &r.Marks[b.mark].Spans[b.span]
		switch {
		case hasFailed(x) == hasFailed(y):
			return cmp.Or(cmp.Compare(y.Ended-y.Started, x.Ended-x.Started), a.mark-b.mark, a.span-b.span)
		case hasFailed(x):
			return -1
		}
		return 1
	})
	return tries[:MaxTries], len(tries) - MaxTries
}

func hasFailed(s *report.Span) bool { return s.Outcome != nil && *s.Outcome == report.TestFailed }

func (t *trace) trySpan(at try) *tracepb.Span {
	m := &t.report.Marks[at.mark]
	s := &m.Spans[at.span]
	list := make(attributes, 0, 13)
	list.addString("brood.kind", cmp.Or(m.Kind, "mark"))
	if m.Kind == report.TestMark {
		list.addString("test.case.name", m.Name)
		list.addString("test.case.result.status", testStatus(s.Outcome))
	}
	list.addInt("brood.try", positive(at.span+1))
	if s.Process != nil {
		list.addInt("process.pid", positive(t.index.Process(*s.Process).PID))
	}
	list.addInt("brood.memory.peak", signed(s.PeakMemoryBytes))
	list.addInt("brood.memory.grew", signed(s.GrewBytes))
	if !s.KeptMayBeGarbage {
		list.addInt("brood.memory.kept", s.KeptBytes)
	}
	list.addTiming(s.Timing)
	span := t.span(t.ids.spanID("try", at.mark, at.span), m.Name, s.Started, s.Ended, list)
	if hasFailed(s) {
		setError(span, "failure", "")
	}
	return span
}

// testStatus returns the conventions' word for an outcome. They have none for a skipped test.
func testStatus(outcome *string) string {
	switch {
	case outcome == nil:
		return ""
	case *outcome == report.TestPassed:
		return "pass"
	case *outcome == report.TestFailed:
		return "fail"
	}
	return *outcome
}
