package model

import (
	"slices"
	"syscall"

	"github.com/brood/brood/internal/track/event"
)

// A name alone does not show a retry: a harness can also repeat a test, and two tests can have one name. So an adapter
// says which tries are retries. Where a harness retries in a new process and nothing can say so, a try is a retry if
// the same harness has last seen the same test fail.

// Tries counts how the tries of a mark have gone.
type Tries struct {
	// unsuccessful also counts the tries that ended with their process, for a reason that is unknown.
	unsuccessful, retries int32
	hasOutcome            bool
}

// Retries returns how often the test was run again after a failure. A harness that runs a whole group again also calls
// that a retry of the tests that had passed.
func (t Tries) Retries() (count int, known bool) {
	count = int(min(t.retries, t.unsuccessful))
	return count, t.hasOutcome || count > 0
}

// tryOrigin is who has started a test's process, if that may be a retry.
type tryOrigin struct {
	// harness is zero if it never retries in this way.
	harness event.ID
	// binary tells apart the tests of one name.
	binary string
}

type failedTry struct {
	tryOrigin
	name string
}

// countTry adds a try to the marks of one of its spans.
func (s *span) countTry(outcome event.Outcome) {
	for _, u := range s.uses {
		if u.job.open {
			u.mark.hasOutcome = u.mark.hasOutcome || outcome != ""
			if outcome == event.Failed || outcome == "" {
				u.mark.unsuccessful++
			}
		}
	}
}

// endTry gives the scope's latest test its outcome, which may be unknown.
func (s *scope) endTry(outcome event.Outcome) {
	if len(s.try) > 0 {
		s.try[len(s.try)-1].countTry(outcome)
	}
	s.conclude(outcome)
}

func (j *Job) countRetry(name string) {
	if mark := j.marks.byName[name]; mark != nil {
		mark.retries++
	}
}

// expectRetry is for a test that has failed in a live process.
func (p *process) expectRetry(origin tryOrigin, name string) {
	for job := range openJobs(p.live.jobs) {
		if m := &job.marks; origin.harness != (event.ID{}) && len(m.failedTries) < MaxMarks {
			if m.failedTries == nil {
				m.failedTries = map[failedTry]event.ID{}
			}
			m.failedTries[failedTry{origin, name}] = p.id
		}
	}
}

// countIfRetry is for a test that begins. One process that runs it twice only repeats it.
func (p *process) countIfRetry(origin tryOrigin, name string) {
	try := failedTry{origin, name}
	for job := range openJobs(p.live.jobs) {
		if failedIn, found := job.marks.failedTries[try]; found && failedIn != p.id {
			delete(job.marks.failedTries, try)
			job.countRetry(name)
		}
	}
}

// originAsWorker is for a process with an adapter. Jest gives the file of a worker that has died to a new one.
func (p *process) originAsWorker() (origin tryOrigin) {
	if p.program.IsJestWorker() && p.parent != nil {
		origin.harness = p.parent.id
	}
	return origin
}

// concludeAtExit gives an outcome to the tests that a process was running. Its status must have been recorded, and its
// death not yet.
func (m *Model) concludeAtExit(p *process) {
	for s := range p.ownScopes {
		switch t := s.testProcess; {
		case t != nil && t.scope == s:
			outcome := p.outcomeOfExit()
			m.endGoTestsAtExit(t, outcome)
			s.endTry(outcome)
			if outcome == event.Failed {
				p.expectRetry(t.origin, t.name)
			}
		case s.hasAdapter && s.span != nil && slices.Contains(s.try, s.span):
			// No test has passed that its worker did not finish.
			if p.outcomeOfExit() == event.Failed {
				s.endTry(event.Failed)
			} else {
				s.endTry("")
			}
			p.expectRetry(p.originAsWorker(), s.span.name)
		}
	}
}

// outcomeOfExit is unknown if the status is, or if the process was ended with its job.
func (p *process) outcomeOfExit() event.Outcome {
	status := p.exit.Status
	isCancelled := slices.ContainsFunc(p.live.jobs, func(j *Job) bool { return j.open && j.signals.cancelled })
	switch {
	case !p.exit.Observed:
		return ""
	case status == 0:
		return event.Passed
	case isCancelled, status.Signal() == syscall.SIGINT, status.Signal() == syscall.SIGHUP:
		return ""
	case !p.exit.Traced && (status.Signal() == syscall.SIGTERM || status.Signal() == syscall.SIGKILL):
		return "" // A source that polls does not see the sender.
	case p.death != nil && p.death.kill != nil && (p.death.kill.FromBrood || p.death.isRequest() && !p.isTimedOut()):
		return ""
	}
	return event.Failed
}

// isTimedOut is for a process that was asked to stop. That is how cargo nextest ends a test that takes too long.
func (p *process) isTimedOut() bool {
	return p.parent != nil && p.parent.program.IsNextest() && p.death.kill.Sender.ID == p.parent.id
}
