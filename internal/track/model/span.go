package model

import "github.com/brood/brood/internal/track/event"

// Span is one use of a mark's name.
type Span struct {
	Started, Ended event.Time
	// Peak is that of its private and shared memory.
	Peak uint64
	Growth
}

// Growth compares memory with what it was at a span's start: Grew the peak, and Kept the end.
type Growth struct {
	Grew  uint64
	Kept  int64
	Known bool
}

// span is the time from one of a caller's marks to the next, or to its end.
type span struct {
	name    string
	tallies map[*Job]*Mark
	started event.Time
	// memory is the scope's at the start.
	memory uint64
	// callerHeld is what the caller's own exit took away. That is no test's doing, and a
	// worker's last test would otherwise never have kept anything. It does not count
	// once callerReplaced: a shell that execs its last command has become that command.
	callerHeld     uint64
	callerReplaced bool
}

// nameIn returns nil for no span, and for one that the job has no tally of.
func (s *span) nameIn(j *Job) *string {
	if s == nil || s.tallies[j] == nil {
		return nil
	}
	return &s.name
}

func (s *scope) openSpan(name string, kind event.MarkKind, at event.Time) {
	l := &s.ledger
	l.settle(at)
	s.most = max(s.most, l.peak.Memory)
	l.peak = Peak{Sums: l.now, At: at, MemoryAt: at, Known: l.peak.Known}
	s.span = &span{name: name, tallies: map[*Job]*Mark{}, started: at, memory: l.now.Memory}
	for job := range openJobs(s.caller.run.jobs) {
		if tally := job.tally(name, kind, at); tally != nil {
			s.span.tallies[job] = tally
			job.marks.open[s] = true
		}
	}
}

func (s *scope) closeSpan(at event.Time) {
	if s.span == nil {
		return
	}
	closed := s.spanUntil(at)
	for job, tally := range s.span.tallies {
		if !job.open {
			continue
		}
		tally.include(closed, s.ledger.highest())
		if job.marks.spans >= maxSpans && len(tally.Spans) > 0 {
			job.marks.unlistedSpans++
			continue
		}
		job.marks.spans++
		tally.Spans = append(tally.Spans, closed)
	}
	s.dropSpan()
}

func (s *scope) dropSpan() {
	if s.span == nil {
		return
	}
	for job := range s.span.tallies {
		if job.open {
			delete(job.marks.open, s)
		}
	}
	s.span = nil
}

// spanUntil returns the figures of the open span, if it ended now.
func (s *scope) spanUntil(at event.Time) Span {
	open, peak := s.span, s.ledger.highest()
	end := s.ledger.now.Memory
	if !open.callerReplaced {
		end = min(end+open.callerHeld, peak.Memory)
	}
	return Span{
		Started: open.started, Ended: at, Peak: peak.Memory,
		Growth: Growth{Grew: peak.Memory - open.memory, Kept: int64(end - open.memory), Known: peak.Known},
	}
}
