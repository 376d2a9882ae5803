package model

import (
	"cmp"
	"slices"

	"github.com/brood/brood/internal/docker"
	"github.com/brood/brood/internal/track/event"
)

// Container is what a job has run in one container.
type Container struct {
	// Name is empty if it is unknown.
	ID, Name string
	// Podman says that the engine is not Docker.
	Podman bool
	// Client asked for it, or is the nearest listed ancestor of the process that did.
	Client    event.ID
	Processes int
	Peak      Peak
	// Restarts counts the runs since the last start that nobody was seen to ask for.
	Restarts int
	// Started says that the job started it, and nobody else has since. Only then can it be Leaked.
	Started, Leaked, OOMKilled bool
	// Kept says that it is Started, and that --keep keeps it from being a leak, in this run or a later one.
	Kept bool
}

// container is a job's entry for one.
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
	ledger    ledger
	started   bool
	oomKilled bool
	// finishedNames lets --keep name a program of a container that is between two runs.
	finishedNames nameSet
}

// containers is a job's own list, since nested jobs begin at different times.
type containers struct {
	inOrder      []*container
	byID         map[string]*container
	unattributed []Unattributed
}

const maxContainers = 10_000

// addTask returns the entry that counts the task from now on, or nil if the job has no room for it.
func (j *Job) addTask(t *task, client *process) *container {
	list := &j.containers
	c := list.byID[t.Container]
	if c == nil {
		if len(list.inOrder) == maxContainers {
			j.doubt(client, TooMany)
			return nil
		}
		if list.byID == nil {
			list.byID = map[string]*container{}
		}
		c = &container{job: j, id: t.Container, engine: t.realm, client: client, name: j.model.nameOf(t, []*Job{j})}
		if c.podman = t.monitor != nil; c.podman {
			c.name = t.monitor.name
		}
		list.inOrder, list.byID[c.id] = append(list.inOrder, c), c
	}
	t.containers, t.prospects = append(t.containers, c), append(t.prospects, j)
	return c
}

func (c *container) add(p *process) {
	c.processes++
	if p.run == nil {
		c.ledger.peak.cover(p.peak, p.exit.At)
	}
}

func (c *container) noteExit(p *process) {
	c.oomKilled = c.oomKilled || p.exit.OOMKilled
	c.finishedNames.add(p.program)
}

func (c *container) isNamedBy(word string) bool { return docker.Means(word, c.id, c.name) }

// entries yields each job's entry for the containers that a task is in, from the innermost.
func (t *task) entries(yield func(*container) bool) {
	for ; t != nil; t = t.outer {
		for _, c := range t.containers {
			if !yield(c) {
				return
			}
		}
	}
}

// containerOf returns the innermost of the job's containers that a process is in, or nil.
func (j *Job) containerOf(p *process) *container { return j.entryFor(p.task) }

func (j *Job) entryFor(t *task) *container {
	for c := range t.entries {
		if c.job == j {
			return c
		}
	}
	return nil
}

// homeOf is containerOf for a live process, and takes a monitor to be in its container.
func (j *Job) homeOf(p *process) *container {
	if monitor := p.run.monitor; monitor != nil && monitor.task != nil {
		return cmp.Or(j.entryFor(monitor.task), j.containerOf(p))
	}
	return j.containerOf(p)
}

func (c *container) idOrNothing() string {
	if c == nil {
		return ""
	}
	return c.id
}

// containersRunning returns those that some of these live members run in, other than by an exec.
func containersRunning(members []*process) map[*container]bool {
	runs := map[*container]bool{}
	for _, p := range members {
		for t := p.task; t != nil; t = t.outer {
			for _, c := range t.containers {
				runs[c] = runs[c] || !t.IsExec
			}
		}
	}
	return runs
}

func (j *Job) containerViews(listed listing, left remains) []Container {
	leaks, keeps := containersRunning(left.leaked), containersRunning(left.kept)
	var views []Container
	for _, c := range j.containers.inOrder {
		view := Container{
			ID: c.id, Name: c.name, Podman: c.podman, Client: j.Root(), Processes: c.processes, Peak: c.ledger.highest(),
			Restarts: c.restarts, Started: c.started, Leaked: c.started && leaks[c], OOMKilled: c.oomKilled,
			Kept: c.started && !leaks[c] && (keeps[c] || c.isKept(left.keep)),
		}
		for p := c.client; p != nil; p = p.parent {
			if listed.has(p) {
				view.Client = p.id
				break
			}
		}
		views = append(views, view)
	}
	return views
}

func (j *Job) hasContainerNamed(word string) bool {
	return j.open && slices.ContainsFunc(j.containers.inOrder, func(c *container) bool { return c.isNamedBy(word) })
}
