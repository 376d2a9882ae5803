package model

import (
	"slices"
	"time"

	"github.com/brood/brood/internal/track/event"
	"github.com/brood/brood/internal/track/model/cpu"
	"github.com/brood/brood/internal/track/model/memory"
)

// Span is one use of a mark's name.
type Span struct {
	Started, Ended event.Time
	// Worker is the caller that set the mark. In a snapshot it is zero unless that is listed.
	Worker  event.ID
	Outcome event.Outcome
	// Peak is the highest private plus shared memory.
	Peak uint64
	// IsUnmeasured says that its test has shared its process with others, so that it has no figures.
	IsUnmeasured bool
	Growth
	// Time ends when the caller exits. The span goes on for Aftermath, while the caller's descendants live.
	Time      cpu.Time
	Aftermath time.Duration
}

// Duration returns the wall time of its Time.
func (s Span) Duration() time.Duration { return time.Duration(s.Ended-s.Started) - s.Aftermath }

// Growth is what a span has added to the memory of its caller and that one's descendants.
type Growth struct {
	// Grew is the most that it has added at one time.
	Grew uint64
	// Known is false if the memory was not measured.
	Known bool
	Kept  Kept
}

// span is the model's record of a [Span] of one scope.
type span struct {
	name string
	kind event.MarkKind
	// number counts the spans of its scope, from 1.
	number int
	// uses has one entry for each job that counts the span.
	uses []use
	// newestJobStart is when the newest of those jobs began.
	newestJobStart event.Time
	started, ended event.Time
	outcome        event.Outcome
	cpu            spanCPU
}

// use is a span's place in one job.
type use struct {
	job  *Job
	mark *Mark
	// position is the span's index in the mark's Spans, or unlisted.
	position int
}

const unlisted = -1

// maxPartsOfTry bounds the spans that wait for one outcome.
const maxPartsOfTry = 64

// Number implements memory.Owner.
func (s *span) Number() int { return s.number }

// useIn returns nil unless the job counts the span.
func (s *span) useIn(j *Job) *use {
	if i := slices.IndexFunc(s.uses, func(u use) bool { return u.job == j }); i >= 0 {
		return &s.uses[i]
	}
	return nil
}

func (s *span) isTestOrStep() bool { return s.kind == event.TestMark || s.kind == event.StepMark }

func (s *scope) openSpan(name string, kind event.MarkKind, at event.Time) {
	s.endPeriod(nil, at)
	s.ledger.RestartPeak(at)
	s.spanCount++
	s.jobs = s.caller.live.jobs
	s.span = &span{name: name, kind: kind, number: s.spanCount, started: at}
	s.times.begin(s)
	for job := range openJobs(s.jobs) {
		if mark := job.ensureMark(name, kind, at); mark != nil {
			s.span.uses = append(s.span.uses, use{job, mark, unlisted})
			s.span.newestJobStart = max(s.span.newestJobStart, job.started)
			job.marks.scopes[s] = true
		}
	}
	s.countWorkerMark(kind)
	if !s.span.isTestOrStep() {
		return
	}
	if len(s.try) > 0 && s.try[0].name != name || len(s.try) == maxPartsOfTry {
		s.try = nil
	}
	if len(s.try) == 0 {
		s.testBeforeTry = s.latestTest
	}
	s.try = append(s.try, s.span)
	s.latestTest = s.span.number
}

// conclude gives an outcome to the spans of the latest test.
func (s *scope) conclude(outcome event.Outcome) {
	for _, part := range s.try {
		part.setOutcome(outcome)
	}
	if outcome == event.Skipped && len(s.try) > 0 {
		s.latestTest = s.testBeforeTry
	}
	s.try = s.try[:0]
}

func (s *span) setOutcome(outcome event.Outcome) {
	s.outcome = outcome
	for _, u := range s.uses {
		if u.job.open && u.position != unlisted {
			u.mark.Spans[u.position].Outcome = outcome
		}
	}
}

// closeSpan is for a caller that ends its mark. It does nothing if none is open.
func (s *scope) closeSpan(at event.Time) {
	if s.span != nil {
		s.recordSpan(at)
		s.endPeriod(s.span, at)
		s.span = nil
	}
}

// discardSpan ends the open span, if there is one, without adding it to its marks.
func (s *scope) discardSpan(at event.Time) {
	if s.span != nil {
		s.times.stop(s.span, at)
		s.endPeriod(nil, at)
		s.span = nil
	}
}

// recordSpan adds the open span to its marks.
func (s *scope) recordSpan(at event.Time) {
	s.span.ended = at
	s.times.stop(s.span, at)
	closed := s.spanUntil(at)
	s.span.cpu.inMarks = new(closed.Time)
	for i := range s.span.uses {
		u := &s.span.uses[i]
		if !u.job.open {
			continue
		}
		marks := &u.job.marks
		u.mark.include(closed, s.ledger.Peak())
		if s.ledger.HasWorkerObjects() && s.span.isTestOrStep() {
			marks.largestInWorkers.add(s.ledger.WorkerGrew())
		}
		u.list(closed)
	}
}

// list adds a span to its mark's list, if the job has room.
func (u *use) list(closed Span) {
	if marks := &u.job.marks; len(u.mark.Spans) > 0 { // Every mark lists its first span.
		if marks.laterSpans == u.job.model.markLimits.laterSpans {
			marks.UnlistedSpans++
			return
		}
		marks.laterSpans++
	}
	u.position = len(u.mark.Spans)
	u.mark.Spans = append(u.mark.Spans, closed)
}

// spanUntil returns the figures that the open span would have if it ended now. It keeps nothing until
// [scope.keptBySpan] says otherwise.
func (s *scope) spanUntil(at event.Time) Span {
	peak := s.ledger.Peak()
	return Span{
		Started: s.span.started, Ended: at, Worker: s.caller.id, Outcome: s.span.outcome, Peak: peak.Memory,
		Growth: Growth{Grew: s.ledger.Grew(), Known: peak.Known, Kept: Kept{Known: true}},
		Time:   s.span.cpu.account.Time(), Aftermath: time.Duration(at - min(at, s.span.cpu.until)),
	}
}

// endPeriod gives what the scope has gained since the last call to an owner, which is nil between spans.
func (s *scope) endPeriod(owner memory.Owner, at event.Time) {
	var worker *memory.Space
	if space := s.caller.liveSpace(); space != nil {
		worker = &space.Space
	}
	s.ledger.EndPeriod(owner, worker, at)
	s.lastMarkAt = at
	s.applyCollection()
}
