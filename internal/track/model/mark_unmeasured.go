package model

import "github.com/brood/brood/internal/track/event"

// An unmeasured span is one of a test that has shared its process with others. It belongs to no scope, and has only its
// times and its outcome.

// newUnmeasuredSpan is for a live process.
func (p *process) newUnmeasuredSpan(name string, started event.Time) *span {
	s := &span{name: name, kind: event.TestMark, started: started}
	for job := range openJobs(p.live.jobs) {
		if mark := job.ensureMark(name, s.kind, started); mark != nil {
			s.uses = append(s.uses, use{job, mark, unlisted})
		}
	}
	return s
}

func (s *span) unmeasuredUntil(worker event.ID, at event.Time) Span {
	return Span{Started: s.started, Ended: at, Worker: worker, IsUnmeasured: true}
}

func (s *span) recordUnmeasured(worker event.ID, at event.Time) {
	closed := s.unmeasuredUntil(worker, at)
	for i := range s.uses {
		if u := &s.uses[i]; u.job.open {
			u.mark.includeUnmeasured(closed)
			u.list(closed)
		}
	}
}

func (m *Mark) includeUnmeasured(s Span) {
	m.Ended = max(m.Ended, s.Ended)
	m.Duration += s.Duration()
	m.HasUnmeasured = true
}

// openUnmeasuredSpans yields the marks of the job's unmeasured spans that are open, with those spans as if they ended
// now.
func (j *Job) openUnmeasuredSpans(yield func(*Mark, Span) bool) {
	for s := range j.marks.scopes {
		t := s.testProcess
		if t == nil || t.scope != s || t.goTests == nil {
			continue
		}
		for _, test := range t.goTests.byName {
			if test.span == nil || test.isMeasured {
				continue
			}
			if u := test.span.useIn(j); u != nil && !yield(u.mark, test.span.unmeasuredUntil(s.caller.id, j.model.now)) {
				return
			}
		}
	}
}
