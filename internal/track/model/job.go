package model

import (
	"iter"
	"slices"

	"github.com/brood/brood/internal/track/event"
)

// DefaultMaxProcesses is how many processes a job lists unless told otherwise.
const DefaultMaxProcesses = 200_000

// Spec is what is fixed about a job before it begins.
type Spec struct {
	// Name and Owner are the agent's job ID and user. Namespace is the init of that user's
	// PID namespace, and NamespaceName the agent's name for it. Both are zero for the agent's own.
	Name          string
	Owner         uint32
	Namespace     event.ID
	NamespaceName string
	// MaxProcesses bounds the list of processes, not the totals.
	MaxProcesses int
	FullArgv     bool
	// Containers makes members of the containers that the job asks for.
	Containers bool
	// ContainerNames has the names of those that are older than the job, by their IDs.
	ContainerNames map[string]string
	// ContainersUnseen, unless nil, is why the source cannot show the requests to Docker.
	ContainersUnseen error
}

func (s *Spec) mayLaunch(uid uint32, nesting *event.Nesting) bool {
	if s.Namespace != (event.ID{}) {
		return s.Owner == uid && nesting.PIDIn(s.Namespace) != 0
	}
	return s.Owner == 0 || s.Owner == uid
}

// Job is a root process and all that descends from it. Once closed it is only
// a label on the processes that it left behind.
type Job struct {
	Spec
	// FilesSince is the job's start by the clock of [event.Shared].FileBorn.
	FilesSince int64

	model     *Model
	root      *process
	aboveRoot *ancestry
	// launcher created the root, unless the job was adopted.
	launcher event.ID
	started  event.Time
	open     bool
	*contents
}

// contents is dropped when the job is closed.
type contents struct {
	ledger     ledger
	processes  int
	cpu        int64
	lastExit   event.Time
	finished   []*process // in order of their ends
	folded     folded
	unfolded   int // how many the last folding left
	keptBytes  int
	marks      marks
	workers    workers
	containers containers
	// init is the process that Namespace names.
	init *process
	// weights is the scratch space of folding.
	weights []uint64
	// finishedNames tells a mistyped --keep from one whose process has ended.
	finishedNames nameSet
	// adopted ran before the job began. They and the excused are never leaks.
	adopted, excused map[*process]bool

	lossy      bool
	losses     [event.Causes]uint64
	cutLines   int
	gaps       []string
	daemons    daemons
	deathCount int
}

func (m *Model) newJob(spec Spec, at event.Time) *Job {
	m.advance(at)
	if spec.MaxProcesses <= 0 {
		spec.MaxProcesses = DefaultMaxProcesses
	}
	job := &Job{Spec: spec, model: m, started: m.now, open: true, contents: &contents{
		ledger:  ledger{history: new(history)},
		init:    m.find(spec.Namespace),
		adopted: map[*process]bool{},
		excused: map[*process]bool{},
	}}
	m.jobs = append(m.jobs, job)
	for _, name := range spec.ContainerNames {
		m.learnName(name)
	}
	return job
}

// Expect opens a job whose root is the next process that the thread creates.
func (m *Model) Expect(spec Spec, thread int, at event.Time) *Job {
	job := m.newJob(spec, at)
	m.launches[thread] = job
	return job
}

func (j *Job) begin(root *process) {
	j.root, j.aboveRoot, j.started = root, root.run.ancestry, root.id.Start
	root.run.jobs = with(root.run.jobs, j)
	j.count()
}

// Adopt opens a job on a live process and its live descendants.
// It returns nil if there is no such process.
func (m *Model) Adopt(spec Spec, id event.ID, at event.Time) *Job {
	root := m.find(id)
	if root == nil {
		return nil
	}
	job := m.newJob(spec, at)
	job.root, job.aboveRoot = root, root.run.ancestry
	for _, p := range m.liveTree(root) {
		p.run.jobs = with(p.run.jobs, job)
		job.adopted[p] = true
		job.count()
		job.ledger.enter(p)
	}
	job.ledger.settle(m.now)
	return job
}

// Root returns the job's root, or the zero ID while that is yet to be created.
func (j *Job) Root() event.ID {
	if j.root == nil {
		return event.ID{}
	}
	return j.root.id
}

// Open reports whether the job is still being tracked.
func (j *Job) Open() bool { return j.open }

// Empty reports whether the open job has begun, and has no member that runs.
func (j *Job) Empty() bool { return j.root != nil && j.ledger.history.processes == 0 }

// Memory returns the open job's private and shared memory now.
func (j *Job) Memory() uint64 { return j.ledger.now.Memory }

// Members adds up the running members of the open jobs.
func (m *Model) Members() (count int) {
	for _, job := range m.jobs {
		count += job.ledger.history.processes
	}
	return count
}

// Lossy reports whether events of the open job were lost.
func (j *Job) Lossy() bool { return j.lossy }

// NoteGap makes the job's evidence incomplete, for the reason in this sentence.
func (j *Job) NoteGap(reason string) {
	if j.open && !slices.Contains(j.gaps, reason) {
		j.gaps = append(j.gaps, reason)
	}
}

func (j *Job) count() {
	j.processes++
	j.ledger.history.processes++
}

func (j *Job) finish(p *process, at event.Time) {
	j.ledger.history.processes--
	j.ledger.settle(at)
	j.cpu += p.exit.CPU
	j.lastExit = at
	j.finished = append(j.finished, p)
	j.finishedNames.add(p.program)
	p.listings++
	if p.parent != nil {
		p.parent.childWeight = max(p.parent.childWeight, p.weight())
	}
	// Folding sorts, so it waits for a batch.
	if room := max(j.MaxProcesses, j.unfolded); len(j.finished)-room > room/16+64 {
		j.foldTo(j.MaxProcesses)
	}
}

func (j *Job) has(p *process) bool { return slices.Contains(p.run.jobs, j) }

// release ends the tracking. Leaked processes keep the job as their label.
func (j *Job) release() {
	m := j.model
	for _, p := range m.liveWhere(j.has) {
		j.ledger.leave(p)
		if j.adopted[p] || j.excused[p] {
			p.run.jobs = slices.DeleteFunc(slices.Clone(p.run.jobs), func(other *Job) bool { return other == j })
		}
	}
	for _, p := range j.finished {
		p.listings--
	}
	m.jobs = slices.DeleteFunc(m.jobs, func(other *Job) bool { return other == j })
	for thread, waiting := range m.launches {
		if waiting == j {
			delete(m.launches, thread)
		}
	}
	j.open, j.contents, j.ContainerNames, m.lastClosed = false, nil, nil, j
	if !m.FollowsContainers() {
		m.forgetDocker()
	}
}

func openJobs(jobs []*Job) iter.Seq[*Job] {
	return func(yield func(*Job) bool) {
		for _, job := range jobs {
			if job.open && !yield(job) {
				return
			}
		}
	}
}
