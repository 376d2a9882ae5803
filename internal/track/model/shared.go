package model

import (
	"iter"
	"slices"

	"github.com/brood/brood/internal/track/event"
)

// groups is all that counts a process's memory.
type groups struct {
	jobs    []*Job
	scopes  []*scope
	browser *browserTree
	task    *task
}

func (p *process) groups() groups { return groups{p.run.jobs, p.run.scopes, p.browser, p.task} }

// ledgers yields the jobs' first.
func (g groups) ledgers() iter.Seq[*ledger] {
	return func(yield func(*ledger) bool) {
		for _, job := range g.jobs {
			if job.open && !yield(&job.ledger) {
				return
			}
		}
		for _, s := range g.scopes {
			if !yield(&s.ledger) {
				return
			}
		}
		for c := range g.task.entries {
			if !yield(&c.ledger) {
				return
			}
		}
		if g.task != nil && !yield(&g.task.ledger) {
			return
		}
		if g.browser != nil {
			yield(&g.browser.ledger)
		}
	}
}

func (g groups) innermostJob() (innermost *Job) {
	for job := range openJobs(g.jobs) {
		innermost = job
	}
	return innermost
}

func (g groups) anyJobBeganAfter(fileTime int64) bool {
	return slices.ContainsFunc(g.jobs, func(j *Job) bool { return j.FilesSince > fileTime })
}

// jobsBegunBy leaves out the marks, the containers and the browser, which stay within their job anyway.
func (g groups) jobsBegunBy(fileTime int64) groups {
	return groups{jobs: slices.DeleteFunc(slices.Clone(g.jobs), func(j *Job) bool { return j.FilesSince > fileTime })}
}

// departed remembers the groups of the processes that ended last. The kernel
// closes a process's files after its exit event, and that frees shared memory.
type departed [1024]struct {
	id event.ID
	groups
}

func (d *departed) add(p *process) {
	slot := &d[p.id.PID%len(d)]
	slot.id, slot.groups = p.id, p.groups()
}

func (d *departed) has(id event.ID) bool { return d[id.PID%len(d)].id == id }

func (m *Model) groupsOf(id event.ID) groups {
	if p := m.find(id); p != nil {
		return p.groups()
	}
	if slot := &m.departed[id.PID%len(m.departed)]; slot.id == id {
		return slot.groups
	}
	return groups{}
}

// Shared implements event.Sink.
func (m *Model) Shared(e event.Shared) {
	m.advance(e.At)
	g := m.groupsOf(e.Process)
	if e.FileBorn != 0 && g.anyJobBeganAfter(e.FileBorn) {
		g = g.jobsBegunBy(e.FileBorn)
	} else if p := m.find(e.Process); p != nil {
		p.run.made += e.Change
	}
	for l := range g.ledgers() {
		l.made = uint64(max(int64(l.made)+e.Change, 0))
	}
	m.LimitShared(e.Limit)
	for l := range g.ledgers() {
		if l.history == nil {
			l.within, l.now.Shared = g.innermostJob(), l.made
			l.settle(m.now)
		}
	}
	m.weighWorkers(g.jobs)
}

// LimitShared says that no open job has more shared memory than this. It is how
// a job learns of the pages that an outsider has freed.
func (m *Model) LimitShared(limit uint64) {
	for _, job := range m.jobs {
		l := &job.ledger
		// The limit may know already of pages that a member is yet to report as freed.
		l.made = min(l.made, limit+m.Charges.Lag)
		if shared := min(l.made, limit); shared != l.now.Shared {
			l.now.Shared = shared
			l.settle(m.now)
		}
	}
}

// MostShared returns the most shared memory that an open job has.
func (m *Model) MostShared() (most uint64) {
	for _, job := range m.jobs {
		most = max(most, job.ledger.now.Shared)
	}
	return most
}

// startShared gives a new mark the shared memory that its processes have made so far.
func (l *ledger) startShared(made int64, caller *process) {
	if made > 0 {
		l.within, l.made, l.now.Shared = caller.groups().innermostJob(), uint64(made), uint64(made)
	}
}

// stayWithinJob takes from a browser or a mark what others in the job have freed.
func (l *ledger) stayWithinJob() {
	if job := l.within; job != nil && job.open {
		l.made = min(l.made, job.ledger.made)
		l.now.Shared = min(l.now.Shared, job.ledger.now.Shared)
	}
}
