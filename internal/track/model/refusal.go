package model

import (
	"cmp"
	"slices"
	"time"

	"github.com/brood/brood/internal/track/event"
)

// Refusal is all that the kernel has refused to one member, of one resource.
type Refusal struct {
	// Last is the latest of them, which names the limit.
	Last    event.Refusal
	FirstAt event.Time
	Count   int
	// Mark is the job's innermost mark at the first, or nil.
	Mark *string
	// UsedMost is nil unless one mark is known to have taken the most.
	UsedMost *Use
}

// refusal is one event, with the marks that were open.
type refusal struct {
	event.Refusal
	marks *markChain
}

// listedRefusal is a job's entry for one process and resource.
type listedRefusal struct {
	Refusal
	process *process
	// uncounted is the part of the kernel's total that is from before the entry.
	uncounted uint32
}

// refusals is a job's list, in which the first and the latest entries stay once it is full.
type refusals struct {
	list    []*listedRefusal
	omitted int
}

const (
	maxRefusals = 200
	// routineRefusalMattersFor is how soon a process must fail after a routine refusal, for that to be listed.
	routineRefusalMattersFor = time.Second
)

// Refusal implements event.Sink.
func (m *Model) Refusal(e event.Refusal) {
	m.advance(e.At)
	p := m.find(e.Process)
	if !p.isInOpenJob() {
		return
	}
	r := refusal{e, p.currentMarks()}
	if !e.Routine {
		if e.Limit.Resource() == event.MemoryResource {
			p.live.refusedMemoryAt = e.At
		}
		p.listRefusal(r)
		return
	}
	isSame := func(other refusal) bool { return other.Limit.Resource() == e.Limit.Resource() }
	p.live.routineRefusals = append(slices.DeleteFunc(p.live.routineRefusals, isSame), r)
}

// IsMember reports whether a live process is in an open job.
func (m *Model) IsMember(id event.ID) bool { return m.find(id).isInOpenJob() }

func (p *process) listRefusal(r refusal) {
	for job := range openJobs(p.live.jobs) {
		switch entry := job.refusals.find(p, r.Limit.Resource()); {
		case entry == nil:
			job.refusals.add(&listedRefusal{process: p, uncounted: max(r.Total, 1) - 1, Refusal: Refusal{
				Last: r.Refusal, FirstAt: r.At, Count: 1, Mark: r.marks.nameIn(job), UsedMost: job.usedMost(p, r.Refusal),
			}})
		case r.Routine:
			entry.Last.At = max(entry.Last.At, r.At) // The other refusals say more about the limit.
		default:
			entry.Last = r.Refusal
			entry.count(r.Total)
		}
	}
}

func (r *listedRefusal) count(total uint32) { r.Count = max(r.Count, int(total)-int(r.uncounted)) }

// concludeRefusals is for a process whose end has been classified. It takes the final counts, and lists the routine
// refusals that the process has not survived.
func (p *process) concludeRefusals(e event.Exit) {
	for _, r := range p.live.routineRefusals {
		hasFailedSoon := p.exit.Status != 0 && time.Duration(p.exit.At-r.At) < routineRefusalMattersFor
		hasDiedOfIt := r.Limit.Resource() == event.MemoryResource && p.death != nil && e.Symptom == event.NoMemory
		// Without a limit to blame, only the runtime's own word tells a probe from a need.
		if hasDiedOfIt || hasFailedSoon && r.Limit != event.OtherMemoryLimit {
			p.listRefusal(r)
		}
	}
	for resource, total := range e.Refusals {
		if total == 0 {
			continue
		}
		for job := range openJobs(p.live.jobs) {
			if entry := job.refusals.find(p, event.Resource(resource)); entry != nil {
				entry.count(total)
			}
		}
	}
}

func (r *refusals) find(p *process, resource event.Resource) *listedRefusal {
	for _, entry := range r.list {
		if entry.process == p && entry.Last.Limit.Resource() == resource {
			return entry
		}
	}
	return nil
}

func (r *refusals) add(entry *listedRefusal) {
	if len(r.list) == maxRefusals {
		r.list = slices.Delete(r.list, maxRefusals/2, maxRefusals/2+1)
		r.omitted++
	}
	r.list = append(r.list, entry)
}

// refusalViews returns the refusals of the listed processes, and how many others there were.
func (j *Job) refusalViews(listed listing) (views []Refusal, omitted int) {
	for _, entry := range j.refusals.list {
		if listed.has(entry.process) {
			views = append(views, entry.Refusal)
		}
	}
	slices.SortStableFunc(views, func(a, b Refusal) int { return cmp.Compare(a.FirstAt, b.FirstAt) })
	return views, j.refusals.omitted + len(j.refusals.list) - len(views)
}
