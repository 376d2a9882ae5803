package page

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/brood/brood/internal/report"
)

// marksOf reads marks such as "a w1 0 10", with a name, a worker or "?", a start and an end. A capital is a step.
func marksOf(t *testing.T, list string) (marks []report.Mark) {
	t.Helper()
	for line := range strings.SplitSeq(list, ",") {
		var name, worker string
		var span report.Span
		if _, err := fmt.Sscan(line, &name, &worker, &span.Started, &span.Ended); err != nil {
			t.Fatal(err)
		}
		if worker != "?" {
			span.Process = &worker
		}
		kind := report.TestMark
		if name == strings.ToUpper(name) {
			kind = report.StepMark
		}
		marks = append(marks, report.Mark{Name: name, Kind: kind, Spans: []report.Span{span}})
	}
	return marks
}

func TestLanes(t *testing.T) {
	for name, c := range map[string]struct{ marks, want string }{
		"an idle worker keeps its lane":   {"a w1 0 1, b w2 2 3, c w1 4 5", "worker 1: a c; worker 2: b"},
		"a new process takes a free lane": {"a w1 0 9, b w2 0 3, c w3 3 5", "worker 1: a; worker 2: b c"},
		"steps are no worker":             {"a w1 1 2, B sh 0 9, C sh 9 12", "steps: B C; worker 1: a"},
		"nested tests":                    {"b w1 0 2, a w1 0 9, c w1 3 4, d w2 1 2", "worker 1: a; : b c; worker 2: d"},
		"unknown workers":                 {"a ? 0 2, b ? 1 3, c ? 2 4", "lane 1: a c; lane 2: b"},
		"a folded worker":                 {"a w1 0 2, b ? 2 3", "worker 1: a b"},
	} {
		marks := marksOf(t, c.marks)
		var got []string
		for _, l := range layOutLanes(marks) {
			words := l.label + ":"
			for _, span := range l.spans {
				words += " " + marks[span.mark].Name
			}
			got = append(got, words)
		}
		if strings.Join(got, "; ") != c.want {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestARetryInANewProcessStaysInItsLane(t *testing.T) {
	marks := marksOf(t, "a w1 0 2, b w2 1 3, b w3 5 6")
	marks[1].Spans[0].Outcome = new(report.TestFailed)
	marks[1].Spans = append(marks[1].Spans, marks[2].Spans...)
	if lanes := layOutLanes(marks[:2]); len(lanes) != 2 || len(lanes[1].spans) != 2 {
		t.Errorf("got %+v", lanes)
	}
}

func TestLanesAreBoundedAndLoseNoSpan(t *testing.T) {
	marks := slices.Repeat(marksOf(t, "a ? 0 9"), 5000)
	lanes := layOutLanes(marks)
	spans := 0
	for _, l := range lanes {
		spans += len(l.spans)
	}
	if len(lanes) != maxLanes || spans != len(marks) {
		t.Errorf("%d spans in %d lanes", spans, len(lanes))
	}
}
