package model

import (
	"iter"
	"maps"
	"slices"

	"github.com/brood/brood/internal/docker"
	"github.com/brood/brood/internal/track/event"
	"github.com/brood/brood/internal/track/model/memory"
)

// DefaultMaxProcesses is how many processes a job lists if its Spec does not say.
const DefaultMaxProcesses = 200_000

// Spec is the settings of a job, which are fixed before it begins.
type Spec struct {
	// Name is the job's ID in the agent, and Owner is the user who started it there.
	Name  string
	Owner uint32
	// Namespace is the init process of the owner's PID namespace, and NamespaceName is
	// the agent's name for it. Both are zero for the agent's own namespace.
	Namespace     event.ID
	NamespaceName string
	// MaxProcesses bounds the list of processes. The totals still count all of them.
	MaxProcesses int
	// FullArgv keeps whole command lines.
	FullArgv bool
	// Steps says that the adopted root is a CI runner. The job has only its later children, and each is a mark.
	Steps bool
	// Containers makes the processes of the containers that the job starts members of it.
	Containers bool
	// ContainerNames has the names of the containers that are older than the job, by their IDs.
	ContainerNames map[string]string
	// ContainersUnseen, if not nil, is why the source of events cannot report requests to Docker.
	ContainersUnseen error
	// Engine is where the job's environment has Docker's engine, if that is an unusual place.
	Engine docker.Endpoint
}

// mayLaunch reports whether a process of this user and PID namespace may become the job's root.
func (s *Spec) mayLaunch(uid uint32, nesting *event.Nesting) bool {
	if s.Namespace != (event.ID{}) {
		return s.Owner == uid && nesting.PIDIn(s.Namespace) != 0
	}
	return s.Owner == 0 || s.Owner == uid
}

// Job is a root process and all its descendants. Once it is closed, it only
// identifies the processes that it left running.
type Job struct {
	Spec

	model *Model
	// root is nil until it is created.
	root *process
	// rootAncestry is the part of each member's ancestry that lies outside the job.
	rootAncestry *ancestry
	// launcher created the root. It is zero for an adopted job.
	launcher event.ID
	// started is when the root was created, or else the same as opened.
	opened, started event.Time
	open            bool
	*openState
}

// openState is the part of a job that is dropped when it is closed.
type openState struct {
	// ledger is allocated separately, because files may point to it after the job is closed.
	ledger *memory.Ledger
	// processes and deathCount include the folded processes.
	processes, deathCount int
	cpu                   jobCPU
	lastExit              event.Time

	// finished is in the order of the exits.
	finished []*process
	folded   folded
	// lenAfterFold is how many finished processes the last fold left.
	lenAfterFold int
	// weights is scratch space for folding.
	weights []uint64
	// finishedNames distinguishes a mistyped --keep from one whose process has exited.
	finishedNames nameSet
	arguments     argumentBudget

	marks      marks
	workers    workers
	containers containers
	daemons    daemons
	signals    signals
	refusals   refusals
	// namespaceInit is the process that Spec.Namespace names.
	namespaceInit *process
	// adopted ran before the job began, and excused were passed to Excuse. Neither are ever leaks.
	adopted, excused map[*process]bool

	// These say why the job's record is incomplete. Snapshot documents them.
	lossy    bool
	losses   [event.Causes]uint64
	cutLines int
	gaps     []string
}

func (m *Model) newJob(spec Spec, at event.Time) *Job {
	m.advance(at)
	if spec.MaxProcesses <= 0 {
		spec.MaxProcesses = DefaultMaxProcesses
	}
	job := &Job{Spec: spec, model: m, opened: m.now, started: m.now, open: true, openState: &openState{
		ledger:        &memory.Ledger{History: new(memory.History)},
		cpu:           newJobCPU(m.now),
		folded:        folded{byExecutable: map[string]*Folded{}},
		marks:         marks{byName: map[string]*Mark{}, scopes: map[*scope]bool{}},
		workers:       workers{live: map[*scope]*worker{}},
		containers:    containers{byID: map[string]*container{}, listeners: map[uint16]event.ID{}},
		namespaceInit: m.find(spec.Namespace),
		adopted:       map[*process]bool{},
		excused:       map[*process]bool{},
	}}
	m.jobs = append(m.jobs, job)
	for _, name := range spec.ContainerNames {
		m.addKnownName(name)
	}
	return job
}

// Expect opens a job whose root is the next process that the thread creates.
func (m *Model) Expect(spec Spec, thread int, at event.Time) *Job {
	job := m.newJob(spec, at)
	m.launches[thread] = job
	return job
}

func (j *Job) setRoot(root *process, launcher event.ID) {
	j.root, j.rootAncestry = root, root.live.ancestry
	j.started = root.id.Start
	j.launcher = launcher
	root.live.jobs = appendCopy(root.live.jobs, j)
	j.model.cpu.addMember(root)
	j.countMember()
}

// Adopt opens a job on a live process and its live descendants. It returns nil if there is no such process.
func (m *Model) Adopt(spec Spec, id event.ID, at event.Time) *Job {
	root := m.find(id)
	if root == nil {
		return nil
	}
	job := m.newJob(spec, at)
	job.root, job.rootAncestry = root, root.live.ancestry
	members := []*process{root}
	if !spec.Steps {
		members = m.liveTree(root)
	}
	for i, p := range members {
		job.countTimeFromNow(p)
		p.live.jobs = appendCopy(p.live.jobs, job)
		m.cpu.addMember(p)
		job.adopted[p] = true
		job.countMember()
		if s := p.live.space; s != nil && !p.live.execed && !s.HasOriginIn(job.ledger) {
			s.inheritFromLargest(slices.Values(members[:i]))
		}
		p.enterLedger(job.ledger)
	}
	job.ledger.UpdatePeaks(m.now)
	return job
}

func (m *Model) liveTree(root *process) []*process {
	return m.liveWhere(func(p *process) bool { return p == root || p.descendsFrom(root) && !p.isAttachedBelow(root) })
}

// TreePIDs returns the PIDs of those that [Model.Adopt] would adopt. The source must read their CPU time first.
func (m *Model) TreePIDs(root event.ID) (pids []uint32) {
	for _, p := range m.liveTree(m.find(root)) {
		pids = append(pids, uint32(p.id.PID))
	}
	return pids
}

// Root returns the job's root, or the zero ID until that is created.
func (j *Job) Root() event.ID {
	if j.root == nil {
		return event.ID{}
	}
	return j.root.id
}

// Open reports whether the job is still being tracked.
func (j *Job) Open() bool { return j.open }

// Empty reports whether the job has begun and has no live member. The job must be open.
func (j *Job) Empty() bool { return j.root != nil && j.ledger.History.Processes == 0 }

// Memory returns the job's private plus shared memory now, in bytes. The job must be open.
func (j *Job) Memory() uint64 { return j.ledger.Now().Memory }

// Lossy reports whether events about the job were lost. The job must be open.
func (j *Job) Lossy() bool { return j.lossy }

// LiveIDs returns the job's live members, oldest first.
func (j *Job) LiveIDs() []event.ID { return idsOf(j.liveMembers()) }

// RecordGap records a reason, worded for users, why the job's evidence is incomplete.
func (j *Job) RecordGap(reason string) {
	if j.open && !slices.Contains(j.gaps, reason) {
		j.gaps = append(j.gaps, reason)
	}
}

// LiveMemberCount returns the total number of live members of the open jobs.
func (m *Model) LiveMemberCount() (count int) {
	for _, job := range m.jobs {
		count += job.ledger.History.Processes
	}
	return count
}

func (j *Job) countMember() {
	j.processes++
	j.ledger.History.Processes++
}

// has reports whether a live process is a member.
func (j *Job) has(p *process) bool { return slices.Contains(p.live.jobs, j) }

func (j *Job) liveMembers() []*process { return j.model.liveWhere(j.has) }

// stopTracking closes the job. Its leaks keep it in their lists of jobs, so that they can be traced to it later.
func (j *Job) stopTracking() {
	m := j.model
	isThis := func(other *Job) bool { return other == j }
	for _, p := range j.liveMembers() {
		p.leaveLedger(j.ledger)
		if j.adopted[p] || j.excused[p] {
			p.live.jobs = slices.DeleteFunc(slices.Clone(p.live.jobs), isThis)
		}
	}
	j.ledger.Close()
	for _, p := range j.finished {
		p.listCount--
	}
	j.open = false
	j.marks.releaseScopes()
	j.openState = nil
	j.ContainerNames = nil

	m.jobs = slices.DeleteFunc(m.jobs, isThis)
	maps.DeleteFunc(m.launches, func(_ int, waiting *Job) bool { return waiting == j })
	m.lastClosed = j
	if !m.FollowsContainers() {
		m.resetDocker()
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
