package page

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/brood/brood/internal/report"
)

// maxLanes bounds the lanes of the steps, and those of the workers. Beyond it, spans overlap.
const maxLanes = 256

// lane is a row of the timeline. Its spans are in the order of time.
type lane struct {
	// label is empty in the further lanes of a worker whose spans overlap.
	label string
	spans []placed
}

// placed is a span, with the index of its mark and its own index in that.
type placed struct {
	*report.Span
	mark, nth int
}

func (s placed) extent() (from, to report.Millis) { return s.Started, s.Ended }
func (placed) continues(placed) bool              { return false }

// worker is the spans of one process, and the time from the start of the first to the end of the last.
type worker struct {
	from, to report.Millis
	spans    []placed
	// failed is the mark of the last span that failed, or -1.
	failed int
}

func (w *worker) extent() (from, to report.Millis) { return w.from, w.to }

// continues reports whether w begins by trying a test again that failed in an earlier worker.
func (w *worker) continues(earlier *worker) bool {
	const setUpSpans = 3 // A file's loading and hooks can come before its test.
	isRetry := func(s placed) bool { return s.mark == earlier.failed }
	return slices.ContainsFunc(w.spans[:min(len(w.spans), setUpSpans+1)], isRetry)
}

// layOutLanes gives the steps and each worker a lane. A worker that starts after another has ended its last span takes
// over that lane. So a harness that starts a process for every test has as many lanes as it ran tests at once.
func layOutLanes(marks []report.Mark) []lane {
	var steps, others []placed
	for i := range marks {
		for n := range marks[i].Spans {
			span := placed{&marks[i].Spans[n], i, n}
			if marks[i].Kind == report.StepMark {
				steps = append(steps, span)
			} else {
				others = append(others, span)
			}
		}
	}
	// Without their processes, spans that share a lane need not have shared a worker.
	name := "lane"
	if slices.ContainsFunc(others, func(s placed) bool { return s.Process != nil }) {
		name = "worker"
	}
	return slices.Concat(
		lanesOf(steps, func(int) string { return "steps" }),
		lanesOf(others, func(n int) string { return fmt.Sprint(name, " ", n+1) }))
}

func lanesOf(spans []placed, label func(n int) string) []lane {
	// A span that encloses another comes first, and so gets the upper lane.
	slices.SortFunc(spans, func(a, b placed) int {
		return cmp.Or(cmp.Compare(a.Started, b.Started), cmp.Compare(b.Ended, a.Ended), a.mark-b.mark, a.nth-b.nth)
	})
	places := pack(byWorker(spans), maxLanes)
	var lanes []lane
	for n, workers := range places {
		var theirs []placed
		for _, w := range workers {
			theirs = append(theirs, w.spans...)
		}
		first := len(lanes)
		room := maxLanes - first - len(places[n+1:])
		for _, row := range pack(theirs, room) {
			lanes = append(lanes, lane{spans: row})
		}
		lanes[first].label = label(n)
	}
	return lanes
}

// byWorker groups spans, and keeps their order. One whose process is unknown stands alone.
func byWorker(spans []placed) []*worker {
	var workers []*worker
	byProcess := map[string]*worker{}
	for _, span := range spans {
		var w *worker
		if span.Process != nil {
			w = byProcess[*span.Process]
		}
		if w == nil {
			w = &worker{from: span.Started, to: span.Ended, failed: -1}
			workers = append(workers, w)
			if span.Process != nil {
				byProcess[*span.Process] = w
			}
		}
		w.to = max(w.to, span.Ended)
		w.spans = append(w.spans, span)
		if hasFailed(span.Outcome) {
			w.failed = span.mark
		}
	}
	return workers
}
