package model

import (
	"cmp"
	"slices"
	"time"

	"github.com/brood/brood/internal/docker"
	"github.com/brood/brood/internal/track/event"
	"github.com/brood/brood/internal/track/model/cpu"
	"github.com/brood/brood/internal/track/model/memory"
)

// A container's processes descend from the engine, and not from the client that asked for
// them. The model links the two by matching a request, which a client writes to Docker's
// socket, with a task, which is one run of a container runtime. When the engine grants the
// request, the request claims the task. The task's processes are then attached below the
// client, and join the client's jobs.

// Container is what a job has run in one container.
type Container struct {
	// Name is empty if it is unknown.
	ID, Name string
	// Podman says that the engine is Podman, and not Docker.
	Podman bool
	// Client is the process that asked for it, or else the nearest listed ancestor of that process.
	Client    event.ID
	Processes int
	Peak      memory.Peak
	// Time was spent during Duration, in which any of its processes ran.
	Time     cpu.Time
	Duration time.Duration
	// Restarts counts the runs since the last start for which no request was seen.
	Restarts int
	// Started says that the job started it, and nobody else has since. Only then can it be Leaked.
	Started, Leaked, OOMKilled bool
	// Kept says that it is Started, but is a helper, or --keep exempts its current or next run from being a leak.
	Kept bool
}

// container is one job's record of a [Container].
type container struct {
	job      *Job
	id, name string
	engine   realm
	podman   bool
	client   *process
	// owner is the request that started it, until another client starts it again.
	owner     *request
	restarts  int
	processes int
	ledger    memory.Ledger
	cpu       cpu.Account
	life      lifetime
	started   bool
	oomKilled bool
	// finishedNames lets --keep name a program of a container that is between two runs.
	finishedNames nameSet
}

// containers is the containers of one job. Nested jobs each have their own, since they begin at different times.
type containers struct {
	inOrder      []*container
	byID         map[string]*container
	unattributed []Unattributed
	// listeners are the members that have listened on the TCP ports of an engine.
	listeners map[uint16]event.ID
}

const maxContainers = 10_000

// addTask returns the job's container, which counts the task from now on. It returns nil if the job has too many.
func (j *Job) addTask(t *task, client *process) *container {
	list := &j.containers
	c := list.byID[t.Container]
	if c == nil {
		if len(list.inOrder) == maxContainers {
			j.recordUnattributed(client, TooMany)
			return nil
		}
		c = &container{job: j, id: t.Container, engine: t.realm, client: client, name: j.model.containerName(t, j)}
		if t.monitor != nil {
			c.podman = true
			c.name = t.monitor.name
		}
		list.inOrder = append(list.inOrder, c)
		list.byID[c.id] = c
	}
	t.containers = append(t.containers, c)
	t.possibleJobs = append(t.possibleJobs, j)
	return c
}

// countMember counts a live or finished process. The caller enters a live one in the ledger.
func (c *container) countMember(p *process) {
	c.processes++
	c.life.begin(p.id.Start)
	if p.live == nil {
		c.ledger.IncludeMemberPeak(p.peak, p.exit.At)
	}
}

func (c *container) recordExit(p *process) {
	c.life.end(p.exit.At)
	c.oomKilled = c.oomKilled || p.exit.OOMKilled
	c.finishedNames.add(p.program)
}

func (c *container) isNamedBy(word string) bool { return docker.Matches(word, c.id, c.name) }

func (j *Job) hasContainerNamed(word string) bool {
	return slices.ContainsFunc(j.containers.inOrder, func(c *container) bool { return c.isNamedBy(word) })
}

// containerOf returns the innermost of the job's containers that a task is in, or nil. The task may be nil.
func (j *Job) containerOf(t *task) *container {
	for c := range t.allContainers {
		if c.job == j {
			return c
		}
	}
	return nil
}

// containerOrMonitored returns the job's container that a live process monitors or runs in, or nil.
func (j *Job) containerOrMonitored(p *process) *container {
	if monitor := p.live.monitor; monitor != nil {
		return cmp.Or(j.containerOf(monitor.task), j.containerOf(p.task))
	}
	return j.containerOf(p.task)
}

// containersRunning returns the containers in which one of the processes runs, other than through an exec.
func containersRunning(processes []*process) map[*container]bool {
	running := map[*container]bool{}
	for _, p := range processes {
		for t := p.task; t != nil; t = t.outer {
			for _, c := range t.containers {
				running[c] = running[c] || !t.IsExec
			}
		}
	}
	return running
}

func (j *Job) containerViews(listed listing, left leftovers) (views []Container) {
	hasLeaked, hasKept := containersRunning(left.leaked), containersRunning(left.kept)
	for _, c := range j.containers.inOrder {
		view := Container{
			ID: c.id, Name: c.name, Podman: c.podman, Client: j.Root(), Processes: c.processes, Peak: c.ledger.Peak(),
			Time: c.cpu.Time(), Duration: c.life.until(j.model.now),
			Restarts: c.restarts, Started: c.started, Leaked: c.started && hasLeaked[c], OOMKilled: c.oomKilled,
			Kept: c.started && !hasLeaked[c] && (hasKept[c] || c.isKept(left.keep)),
		}
		if client := listed.nearest(c.client); client != nil {
			view.Client = client.id
		}
		views = append(views, view)
	}
	return views
}
