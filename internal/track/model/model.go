// Package model turns events into identities, lineage, jobs and memory over time.
//
// It is a state machine for one goroutine at a time, with no I/O and no clock.
// A finished process is kept only by a job that lists it or by a descendant's
// pointer, so forgetting is left to the garbage collector.
package model

import (
	"slices"

	"github.com/brood/brood/internal/classify/browser"
	"github.com/brood/brood/internal/classify/program"
	"github.com/brood/brood/internal/track/event"
)

// Model is the state. It implements event.Sink.
type Model struct {
	// OnExit, if set, is told of every end, with the jobs that the process was in.
	OnExit func(Process, []*Job)
	// Charges is set before the first event.
	Charges Charges

	now    event.Time
	live   map[int]*process
	spaces map[uint64]*space
	jobs   []*Job
	// lastClosed may still gain leaks: polling finds orphans only by the job's root.
	lastClosed *Job
	launches   map[int]*Job          // by the thread that will create the root
	teardowns  map[uint64][]teardown // by space
	departed   departed
	docker     dockerState

	freeRuns   freeList[running]
	freeSpaces freeList[space]
	programs   map[programKey]*program.Program
}

// Charges says what the source tells of physical pages.
type Charges struct {
	// Followed says that [event.Space.Charged] is known, and that Freed and Shared
	// events come. Without it, copies and shared memory are known only from samples.
	Followed bool
	// Lag is how far the events can be behind, in bytes. A space that is no larger has no Freed
	// event, so it must equal the bound in is_worth_measuring of bpf/c/space.h.
	Lag uint64
}

// New returns a model that knows no process.
func New() *Model {
	return &Model{
		live:      map[int]*process{},
		spaces:    map[uint64]*space{},
		teardowns: map[uint64][]teardown{},
		launches:  map[int]*Job{},
		programs:  map[programKey]*program.Program{},
	}
}

// advance keeps time from going back: events of different CPUs overtake each other.
func (m *Model) advance(at event.Time) { m.now = max(m.now, at) }

func (m *Model) find(id event.ID) *process {
	if p := m.live[id.PID]; p != nil && p.id == id {
		return p
	}
	return nil
}

// Fork implements event.Sink.
func (m *Model) Fork(e event.Fork) {
	m.advance(e.At)
	creator := m.find(e.Creator)
	p := m.admit(e.Process, creator)
	p.program, p.nesting = m.programOf(creator, e.UID), e.Nesting

	// The launching thread may have ended, and its ID passed to another user's or container's.
	if job := m.launches[e.Thread]; job != nil && job.mayLaunch(e.UID, e.Nesting) {
		// Until its exec the root is a piece of the launcher, whose memory is not the job's.
		delete(m.launches, e.Thread)
		job.begin(p)
		job.launcher = e.Creator
		return
	}
	if creator != nil {
		creator.noteFork()
	}
	if creator != nil && creator.claim.Role == browser.Zygote && m.spaces[e.Space.ID] == nil {
		p.claim = creator.claim
	}
	p.updateRole()
	if creator != nil && m.spaces[e.Space.ID] == nil {
		m.catchUp(creator.run.space, e.Space)
	}
	m.moveTo(p, e.Space, creator)
}

// Found implements event.Sink.
func (m *Model) Found(e event.Found) {
	m.advance(e.At)
	p := m.find(e.Process)
	var forkedFrom *process
	if p == nil {
		if m.departed.has(e.Process) {
			return // It ended while the census was looking at it.
		}
		if p = m.admitFound(e); e.Forked && !p.uncertain {
			forkedFrom = p.parent
		}
		p.run.execed = e.Image != nil && !e.Forked
	}
	// A known process in another space has had an exec that was lost.
	isSame := p.run.space != nil && p.run.space.id == e.Space.ID
	if e.Image != nil && (p.run.inherited || !isSame) {
		m.replaceProgram(p, *e.Image, e.UID)
	}
	if isSame {
		m.resize(p.run.space, e.Space)
	} else {
		m.moveTo(p, e.Space, forkedFrom)
	}
	m.noteWorker(p)
}

// Exec implements event.Sink.
func (m *Model) Exec(e event.Exec) {
	m.advance(e.At)
	p := m.find(e.Process)
	if p == nil {
		return
	}
	p.run.since, p.run.execed = e.At, true
	if p.isBrowser() && e.Image.Executable != "" && e.Image.Executable != p.program.Executable {
		p.retire()
	}
	if name, ok := markName(e.Image); ok {
		m.markForCreator(p, name)
	} else {
		invocation := m.replaceProgram(p, e.Image, e.UID)
		m.followRuntime(p, &invocation, e.Mounts)
	}
	m.moveTo(p, e.Space, nil)
	if s := p.ownScope(); s != nil && s.span != nil {
		s.span.callerReplaced = true
	}
	m.noteWorker(p)
}

// Title implements event.Sink.
func (m *Model) Title(e event.Title) {
	m.advance(e.At)
	if p := m.find(e.Process); p != nil {
		m.retitle(p, e)
	}
}

// Memory implements event.Sink.
func (m *Model) Memory(e event.Memory) {
	m.advance(e.At)
	s := m.spaces[e.Space.ID]
	if s == nil {
		return
	}
	m.resize(s, e.Space)
	m.weighWorkers(s.processes[0].run.jobs)
	if e.Ended {
		m.endSpace(s)
	}
}

// Exit implements event.Sink.
func (m *Model) Exit(e event.Exit) {
	m.advance(e.At)
	p := m.find(e.Process)
	if p == nil {
		return
	}
	if e.Lossy {
		for job := range openJobs(p.concerned()) {
			job.lossy = true
		}
	}
	m.recordExit(p, e)
	m.judgeEnd(p)
	p.noteClientEnd()
	m.moveOut(p)
	p.stopWorking()
	m.departed.add(p)
	delete(m.live, p.id.PID)
	if p.parent != nil {
		p.parent.liveChildren--
	}
	run := p.run
	p.run = nil

	for _, s := range run.scopes {
		s.leave(m.now)
	}
	for job := range openJobs(run.jobs) {
		job.finish(p, m.now)
	}
	for c := range p.task.entries {
		c.noteExit(p)
	}
	if p.task.isUndecided() {
		p.task.keepEnd(p)
	}
	if m.OnExit != nil {
		m.OnExit(p.view(), run.jobs)
	}
	p.skipForgottenAncestors()
	m.freeRuns.give(run)
}

// Loss implements event.Sink.
func (m *Model) Loss(e event.Loss) {
	jobs := m.jobs
	if e.Account != (event.ID{}) {
		if p := m.find(e.Account); p != nil {
			jobs = p.concerned()
		} else {
			// It has ended since, and its exit has marked its jobs.
			jobs = slices.DeleteFunc(slices.Clone(jobs), func(j *Job) bool { return !j.lossy })
		}
	}
	for job := range openJobs(jobs) {
		job.lossy = true
		job.losses[e.Cause] += e.Count
	}
}
