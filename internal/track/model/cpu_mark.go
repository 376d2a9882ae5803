package model

import (
	"math"
	"slices"
	"time"

	"github.com/brood/brood/internal/track/event"
	"github.com/brood/brood/internal/track/model/cpu"
)

// A caller is read at each of its marks, so each of its slices lies in one span. Its descendants are read only at the
// end of a window or at their exit, when several spans may have passed. Those divide the slice by their lengths.

// markTimes adds slices to the spans of all scopes.
type markTimes struct {
	// scopes has those with spans that can still get a slice.
	scopes []*scope
	// windowStart is when the last window ended, and lastMarkAt when any span last began or ended.
	windowStart, lastMarkAt event.Time
	// batch is the sum of the latest slices, which are all for batchScopes. Without it, each brief process would
	// cost as much as its marks are nested deep.
	batch       cpu.Slice
	batchScopes []*scope
}

// spanCPU is the CPU time of a span.
type spanCPU struct {
	account cpu.Account
	// until is when its clock was stopped, or never.
	until event.Time
	// inMarks is the part that its marks have. It is nil until the span is recorded in them.
	inMarks *cpu.Time
}

const (
	never = event.Time(math.MaxInt64)
	// A span stays for this long, and at least a window, for the last figures of a process that has ended with it.
	lateSliceTime = event.Time(300 * time.Millisecond)
)

func (t *markTimes) add(scopes []*scope, s cpu.Slice) {
	if len(scopes) == 0 {
		return
	}
	hasSameScopes := len(scopes) == len(t.batchScopes) && &scopes[0] == &t.batchScopes[0]
	if !hasSameScopes || min(s.From, t.batch.From) < t.lastMarkAt {
		t.flush()
		t.batchScopes = scopes
	}
	t.batch.Merge(s)
}

func (t *markTimes) flush() {
	for _, s := range t.batchScopes {
		s.addToSpans(t.batch)
	}
	t.batch, t.batchScopes = cpu.Slice{}, nil
}

func (s *scope) addToSpans(slice cpu.Slice) {
	for _, span := range slices.Backward(s.recentSpans) {
		if span.cpu.until < slice.From {
			break
		}
		if part, ok := slice.Within(span.started, span.cpu.until); ok {
			span.cpu.account.Add(part)
		}
		if span.started <= slice.From {
			break
		}
	}
}

// begin is for a span that has just been opened.
func (t *markTimes) begin(s *scope) {
	if len(s.recentSpans) == 0 {
		t.scopes = append(t.scopes, s)
	}
	s.recentSpans = append(s.recentSpans, s.span)
	s.span.cpu.until = never
	t.lastMarkAt = max(t.lastMarkAt, s.span.started)
}

// stop is for a span that is closed or discarded, or whose caller has exited. The first of those counts.
func (t *markTimes) stop(s *span, at event.Time) {
	s.cpu.until = min(s.cpu.until, at)
	t.lastMarkAt = at
}

func (t *markTimes) endWindow(at event.Time) {
	t.flush()
	oldest := min(t.windowStart, at-lateSliceTime)
	t.scopes = slices.DeleteFunc(t.scopes, func(s *scope) bool {
		for _, span := range s.recentSpans {
			span.endWindow()
		}
		s.recentSpans = slices.DeleteFunc(s.recentSpans, func(span *span) bool { return span.cpu.until < oldest })
		return len(s.recentSpans) == 0
	})
	t.windowStart = at
}

// endWindow must be called before the supplies of the span's jobs are added.
func (s *span) endWindow() {
	window, supply := s.cpu.account.Window(), &unknownSupply
	if window == (cpu.Slice{}) {
		return
	}
	for _, u := range s.uses {
		if u.job.open {
			supply = &u.job.cpu.supply
			u.job.cpu.shortage.AddMark(window, supply)
		}
	}
	s.cpu.account.EndWindow(supply)
	if s.cpu.inMarks == nil {
		return
	}
	total := s.cpu.account.Time()
	total.Starved = min(total.Starved, time.Duration(s.cpu.until-s.started))
	for _, u := range s.uses {
		if !u.job.open {
			continue
		}
		u.mark.Time = u.mark.Time.Plus(total.Minus(*s.cpu.inMarks))
		if u.position != unlisted {
			u.mark.Spans[u.position].Time = total
		}
	}
	*s.cpu.inMarks = total
}
