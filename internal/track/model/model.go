package model

import (
	"slices"

	"github.com/brood/brood/internal/classify/program"
	"github.com/brood/brood/internal/track/event"
	"github.com/brood/brood/internal/track/model/memory"
)

// Model holds every tracked process and every open job. It implements [event.Sink].
type Model struct {
	// OnExit, if set, is called for every exit, with the jobs that the process was in.
	OnExit func(Process, []*Job)
	// FindGoPackage is [program.FindGoPackage], which reads files. Without it, no Go test binary is a mark.
	FindGoPackage func(program.GoTestRun) string
	// Charges must be set before the first event.
	Charges memory.Charges

	now  event.Time
	live map[int]*process // by PID
	jobs []*Job           // the open ones, oldest first
	// lastClosed can still gain leaks, because polling traces an orphan only to a job's root.
	lastClosed *Job
	// launches has the jobs that wait for their root, by the thread that will create it.
	launches    map[int]*Job
	recentExits recentExits
	spaces      map[uint64]*addressSpace // by ID, until they end
	accounting  *memory.Accounting
	programs    map[programKey]*program.Program
	docker      dockerState
	markLimits  markLimits
	cpu         cpuState

	freeLive   freeList[running]
	freeSpaces freeList[addressSpace]
	// scratchLedgers saves File an allocation.
	scratchLedgers []*memory.Ledger
}

// New returns an empty model.
func New() *Model {
	m := &Model{
		live:     map[int]*process{},
		launches: map[int]*Job{},
		spaces:   map[uint64]*addressSpace{},
		programs: map[programKey]*program.Program{},
	}
	m.cpu.dying = map[event.ID]*recentExit{}
	m.markLimits = defaultMarkLimits
	m.accounting = memory.NewAccounting(&m.Charges)
	return m
}

// advance moves the time forward. It never goes back, although events from different CPUs can arrive out of order.
func (m *Model) advance(at event.Time) { m.now = max(m.now, at) }

// find returns nil unless the process is live.
func (m *Model) find(id event.ID) *process {
	if p := m.live[id.PID]; p != nil && p.id == id {
		return p
	}
	return nil
}

// liveWhere returns the live processes that match, oldest first.
func (m *Model) liveWhere(matches func(*process) bool) []*process {
	var found []*process
	for _, p := range m.live {
		if matches(p) {
			found = append(found, p)
		}
	}
	slices.SortFunc(found, byAge)
	return found
}

// Loss implements event.Sink.
func (m *Model) Loss(e event.Loss) {
	jobs := m.jobs
	if p := m.find(e.Account); p != nil {
		jobs = p.currentAndPendingJobs()
	} else if e.Account != (event.ID{}) {
		// The process has exited since, and its exit has marked its jobs as lossy.
		jobs = slices.DeleteFunc(slices.Clone(jobs), func(j *Job) bool { return !j.lossy })
	}
	for job := range openJobs(jobs) {
		job.lossy = true
		job.losses[e.Cause] += e.Count
	}
}

// freeList recycles what a process needs only while it runs, so that a burst of forks leaves little garbage.
type freeList[T any] struct{ items []*T }

const maxFreeItems = 256

// get returns a zeroed T.
func (l *freeList[T]) get() *T {
	n := len(l.items)
	if n == 0 {
		return new(T)
	}
	item := l.items[n-1]
	l.items = l.items[:n-1]
	return item
}

func (l *freeList[T]) put(item *T) {
	*item = *new(T)
	if len(l.items) < maxFreeItems {
		l.items = append(l.items, item)
	}
}
