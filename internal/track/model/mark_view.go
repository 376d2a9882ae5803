package model

import (
	"cmp"
	"slices"

	"github.com/brood/brood/internal/track/event"
	"github.com/brood/brood/internal/track/model/memory"
)

// markViews returns copies of the job's marks, as if the open spans ended now. If there are more than limit, it leaves
// out the least notable.
func (j *Job) markViews(listed listing, leaked []*process, mayGoOn bool, limit int) []Mark {
	kept := map[*scope]map[*span]Kept{}
	for s := range j.marks.scopes {
		kept[s] = s.keptBySpan(j.model.now, mayGoOn)
	}
	views, viewOf := j.copyMarks(kept, limit)
	for s, bySpan := range kept {
		for owner, kept := range bySpan {
			u := owner.useIn(j)
			if u == nil || viewOf(u.mark) == nil {
				continue
			}
			view, position := viewOf(u.mark), u.position
			if owner == s.span && s.processes > 0 {
				span := s.spanUntil(j.model.now)
				view.include(span, s.ledger.Peak())
				view.Spans, position = append(view.Spans, span), len(view.Spans)
			}
			view.setKept(position, kept)
		}
	}
	for mark, span := range j.openUnmeasuredSpans {
		view := viewOf(mark)
		view.includeUnmeasured(span)
		view.Spans = append(view.Spans, span)
	}
	for _, p := range leaked {
		for job, mark := range p.marks() {
			if job == j {
				viewOf(mark).Leaked++
			}
		}
	}
	// A mark has no span if its only one was discarded.
	views = slices.DeleteFunc(views, func(m Mark) bool { return len(m.Spans) == 0 })
	for i := range views {
		view := &views[i]
		view.settleKept(j.marks.largestInWorkers)
		slices.SortFunc(view.Spans, func(a, b Span) int { return cmp.Compare(a.Started, b.Started) })
		for n := range view.Spans {
			if span := &view.Spans[n]; listed.find(span.Worker) == nil {
				span.Worker = event.ID{}
			}
		}
	}
	return views
}

// copyMarks returns the copies, and a function that finds a mark's copy or returns nil.
func (j *Job) copyMarks(kept map[*scope]map[*span]Kept, limit int) (views []Mark, viewOf func(*Mark) *Mark) {
	chosen := j.marks.inOrder
	if len(chosen) > limit {
		chosen = j.notableMarks(kept, limit)
	}
	views = make([]Mark, len(chosen))
	for i, mark := range chosen {
		views[i] = *mark
		views[i].Spans = slices.Clone(mark.Spans)
	}
	return views, func(mark *Mark) *Mark {
		i, found := slices.BinarySearchFunc(chosen, mark, byPosition)
		if !found {
			return nil
		}
		return &views[i]
	}
}

func byPosition(a, b *Mark) int { return cmp.Compare(a.position, b.position) }

// notableMarks returns the open marks, those that may have kept memory, and the limit that grew or kept the most.
func (j *Job) notableMarks(kept map[*scope]map[*span]Kept, limit int) []*Mark {
	all := j.marks.inOrder
	weight := func(m *Mark) uint64 { return max(m.Grew, m.Kept.Bytes) }
	weights := make([]uint64, len(all))
	for i, mark := range all {
		weights[i] = weight(mark)
	}
	slices.Sort(weights)
	lightest := weights[len(weights)-limit-1]
	var chosen []*Mark
	for _, mark := range all {
		if weight(mark) > lightest {
			chosen = append(chosen, mark)
		}
	}
	for s, bySpan := range kept {
		for owner, kept := range bySpan {
			if u := owner.useIn(j); u != nil && (owner == s.span || kept.Bytes >= memory.NoiseBytes) {
				chosen = append(chosen, u.mark)
			}
		}
	}
	for mark := range j.openUnmeasuredSpans {
		chosen = append(chosen, mark)
	}
	slices.SortFunc(chosen, byPosition)
	return slices.Compact(chosen)
}
