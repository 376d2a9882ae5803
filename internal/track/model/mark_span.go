package model

import "github.com/brood/brood/internal/track/event"

// Span is one use of a mark's name.
type Span struct {
	Started, Ended event.Time
	// Peak is the highest private plus shared memory.
	Peak uint64
	Growth
}

// Growth compares memory with its level at the start of a span.
type Growth struct {
	// Grew is the difference at the peak, and Kept the difference at the end.
	Grew  uint64
	Kept  int64
	Known bool
}

// span is the model's record of a [Span] of one scope.
type span struct {
	name string
	// marks has the mark of this name in each job that counts the span.
	marks map[*Job]*Mark
	// newestJobStart is when the newest of those jobs began.
	newestJobStart event.Time
	started        event.Time
	// startMemory is the scope's memory at the start.
	startMemory uint64
	// freedByCallerExit is the memory that the caller's own exit freed. It still counts as kept,
	// or else a worker's last test would never keep anything. That does not apply if
	// callerExeced, because a shell that execs its last command has become that command.
	freedByCallerExit uint64
	callerExeced      bool
}

func (s *scope) openSpan(name string, kind event.MarkKind, at event.Time) {
	s.earlierPeak = max(s.earlierPeak, s.ledger.RestartPeak(at).Memory)
	s.span = &span{name: name, marks: map[*Job]*Mark{}, started: at, startMemory: s.ledger.Now().Memory}
	for job := range openJobs(s.caller.live.jobs) {
		if mark := job.ensureMark(name, kind, at); mark != nil {
			s.span.marks[job] = mark
			s.span.newestJobStart = max(s.span.newestJobStart, job.started)
			job.marks.open[s] = true
		}
	}
}

// closeSpan ends the open span, if there is one, and adds it to its marks.
func (s *scope) closeSpan(at event.Time) {
	if s.span == nil {
		return
	}
	closed := s.spanUntil(at)
	for job, mark := range s.span.marks {
		if !job.open {
			continue
		}
		mark.include(closed, s.ledger.Peak())
		if job.marks.spans >= maxSpans && len(mark.Spans) > 0 { // Every mark lists its first span.
			job.marks.unlistedSpans++
			continue
		}
		job.marks.spans++
		mark.Spans = append(mark.Spans, closed)
	}
	s.discardSpan()
}

// discardSpan ends the open span, if there is one, without adding it to its marks.
func (s *scope) discardSpan() {
	if s.span == nil {
		return
	}
	for job := range s.span.marks {
		if job.open {
			delete(job.marks.open, s)
		}
	}
	s.span = nil
}

// spanUntil returns the figures that the open span would have if it ended now.
func (s *scope) spanUntil(at event.Time) Span {
	peak := s.ledger.Peak()
	start, end := s.span.startMemory, s.ledger.Now().Memory
	if !s.span.callerExeced {
		end = min(end+s.span.freedByCallerExit, peak.Memory)
	}
	return Span{
		Started: s.span.started, Ended: at, Peak: peak.Memory,
		Growth: Growth{Grew: peak.Memory - start, Kept: int64(end - start), Known: peak.Known},
	}
}
