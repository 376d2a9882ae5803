package model

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/brood/brood/internal/classify/program"
	"github.com/brood/brood/internal/track/event"
)

// Under [Spec.Steps] a job's root is a CI runner, and each of its children is a step. Like a test process, a step gets
// a scope with one span, from its exec to its exit. Its name changes until it has run a program that tells its purpose.

// step is a child of a runner.
type step struct {
	// namedAfter is the process that its name comes from, or zero while that is the step's shell.
	namedAfter event.ID
	// isTelling says that the name is the step's purpose, and not that of a program such as mkdir.
	isTelling bool
}

func (s *scope) isOfStep() bool { return s.step != nil }

// isStepOf reports whether the process is a step of the job that is still running.
func (p *process) isStepOf(j *Job) bool {
	return j.Steps && p.parent == j.root && p.live != nil && j.has(p)
}

// ownStepScope returns nil unless the process is a step.
func (p *process) ownStepScope() *scope {
	for s := range p.ownScopes {
		if s.isOfStep() {
			return s
		}
	}
	return nil
}

// runsInStep reports whether the runner still waits for a member, or for its ancestor. Such a member is the runner's
// to end, and so is never a leak.
func (j *Job) runsInStep(p *process) bool {
	if !j.Steps || j.root.live == nil {
		return false
	}
	branch := p.branchBelow(j.root)
	return branch != nil && branch.isStepOf(j)
}

// markOrNameStep is for a process that runs a new program, and has yet to enter its address space.
func (m *Model) markOrNameStep(p *process, invocation *program.Invocation) {
	isStep := slices.ContainsFunc(p.live.jobs, func(j *Job) bool { return j.open && p.isStepOf(j) })
	if isStep && p.ownStepScope() == nil {
		m.markStep(p, invocation)
		return
	}
	for _, s := range p.live.scopes {
		if s.isOfStep() {
			s.nameStepAfter(p, invocation)
		}
	}
}

func (m *Model) markStep(p *process, invocation *program.Invocation) {
	// Until now it may have had the runner's memory, which is no part of the step.
	m.leaveSpace(p)
	s := m.addScope(p, nil, scopeRole{step: new(step)})
	s.jobs = p.live.jobs
	title, isTelling := invocation.StepTitle()
	switch action := invocation.ActionName(); {
	case action != "":
		title, *s.step = action, step{namedAfter: p.id, isTelling: true}
	case invocation.IsInterpreter():
		title = invocation.Name // The runner's name for a script is random.
	case isTelling:
		*s.step = step{namedAfter: p.id, isTelling: true}
	}
	s.openSpan(s.unusedStepName(title), event.StepMark, p.id.Start)
	s.span.cpu.account.Include(p.live.cpu.account.Time())
}

// nameStepAfter takes the oldest process that tells the step's purpose, since those of a pipeline exec in any order.
func (s *scope) nameStepAfter(p *process, invocation *program.Invocation) {
	isOlder := s.step.namedAfter == event.ID{} || p.id.Compare(s.step.namedAfter) < 0
	if s.span == nil || s.step.isTelling && !isOlder {
		return
	}
	title, isTelling := invocation.StepTitle()
	if !isTelling && (s.step.isTelling || !isOlder) {
		return
	}
	*s.step = step{namedAfter: p.id, isTelling: isTelling}
	for _, u := range s.span.uses {
		if u.job.open {
			delete(u.job.marks.byName, u.mark.Name)
			u.job.marks.nameBytes -= len(u.mark.Name)
		}
	}
	s.span.name = s.unusedStepName(title)
	for _, u := range s.span.uses {
		if u.job.open {
			u.mark.Name = s.span.name
			u.job.marks.byName[u.mark.Name] = u.mark
			u.job.marks.nameBytes += len(u.mark.Name)
		}
	}
}

// unusedStepName numbers the steps that have one title, so that each has a mark of its own.
func (s *scope) unusedStepName(title string) string {
	base := "Run " + cmp.Or(title, "a program")
	name := base
	isTaken := func(j *Job) bool { return j.open && j.marks.byName[name] != nil }
	for n := 2; slices.ContainsFunc(s.jobs, isTaken); n++ {
		name = fmt.Sprintf("%s (%d)", base, n)
	}
	return name
}

// closeIfStep is for a process that has exited. Its mark ends with it, whatever it has left running.
func (p *process) closeIfStep(at event.Time) {
	if s := p.ownStepScope(); s != nil {
		s.closeSpan(at)
	}
}

// excuseRunningSteps is for a job that is being closed. The newest step has asked for that, and gets no mark.
func (j *Job) excuseRunningSteps(at event.Time) {
	var newest *scope
	for _, p := range j.model.liveWhere(j.runsInStep) {
		j.excused[p] = true
		if p.isStepOf(j) {
			newest = p.ownStepScope()
		}
	}
	if newest == nil {
		return
	}
	newest.discardSpan(at)
	for _, p := range j.model.liveWhere(func(p *process) bool { return slices.Contains(p.live.scopes, newest) }) {
		p.birthMarks, p.peakMarks = nil, nil
	}
}
