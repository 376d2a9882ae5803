package model

import (
	"slices"

	"github.com/brood/brood/internal/classify/program"
	"github.com/brood/brood/internal/docker"
)

// task is one run of a container runtime, with the processes that it has started:
// a container's first and all below it, or those of one exec.
//
// They are born before the engine answers, and only a request that was granted may claim
// them. Until then the task keeps their sum and their ends itself.
type task struct {
	docker.Task
	realm realm
	// mounts is the runtime's mount namespace. What execs in another is in the container.
	mounts uint64
	// outer is the task that the runtime itself is in.
	outer *task
	// monitor is nil unless Podman is the engine.
	monitor *monitor
	// containers has the entry of each job that counts it.
	containers []*container
	// claimant is the request that its first processes hang from, unless they descend from the job.
	claimant *request

	// begun says that a process has entered it.
	begun bool

	// prospects are the jobs that count it, or may come to.
	prospects []*Job
	// waiting counts the requests that may yet claim it.
	waiting  int
	ledger   ledger
	finished []*process
	// overflowed says that finished lacks some.
	overflowed bool
}

// monitor is Podman's conmon, which stays above a container for as long as that runs.
type monitor struct {
	name string
	task *task
}

const maxFinishedUnclaimed = 4096

func (t *task) isUndecided() bool { return t != nil && t.waiting > 0 && t.claimant == nil }

func (t *task) contains(p *process) bool {
	for inner := p.task; inner != nil; inner = inner.outer {
		if inner == t {
			return true
		}
	}
	return false
}

// concerned returns the jobs of a process, with those that it may be about to join.
func (p *process) concerned() []*Job {
	jobs, t := p.run.jobs, p.run.starting
	if t == nil && p.task.isUndecided() {
		t = p.task
	}
	if t == nil {
		return jobs
	}
	for _, job := range t.prospects {
		if !slices.Contains(jobs, job) {
			jobs = with(jobs, job)
		}
	}
	return jobs
}

// followRuntime is called for each exec, before the process takes its new address space.
func (m *Model) followRuntime(p *process, invocation *program.Invocation, mounts uint64) {
	starting := p.run.starting
	if starting != nil && mounts != starting.mounts {
		m.moveOut(p)
		starting.admit(p)
		return
	}
	asked, isRuntime := docker.TaskOf(invocation.Command)
	switch {
	case isRuntime && starting != nil && starting.Task == asked, starting != nil && docker.IsRuntimeInit(invocation.Command):
		// A runtime may run itself again, or be a wrapper around another.
	case isRuntime && mounts != 0:
		p.run.starting = m.beginTask(p, &task{Task: asked, realm: p.realm(invocation.UID), mounts: mounts, outer: p.task, monitor: p.run.monitor})
	case docker.IsMonitor(&invocation.Names):
		p.run.starting, p.run.monitor = nil, &monitor{name: docker.MonitoredName(invocation.Command)}
	default:
		p.run.starting, p.run.monitor = nil, nil // such as a hook of the runtime's
	}
}

// beginTask returns nil if no job can come to count it.
func (m *Model) beginTask(runtime *process, t *task) *task {
	for job := range openJobs(runtime.run.jobs) {
		if !job.Containers {
			continue
		}
		if c := job.addTask(t, runtime.containerClient()); c != nil && !t.IsExec {
			c.started = true
		}
	}
	if t.monitor != nil {
		t.monitor.task = t
	} else {
		m.offer(t)
	}
	if len(t.containers) == 0 && t.waiting == 0 {
		return nil
	}
	return t
}

// containerClient returns the process that has run a runtime, past the helpers between them.
func (p *process) containerClient() *process {
	for ancestor := range p.ancestors() {
		if names := &ancestor.program.Names; !docker.IsMonitor(names) && !docker.IsShim(names) {
			return ancestor
		}
	}
	return p
}

// offer finds the requests that a new task may belong to.
func (m *Model) offer(t *task) {
	asking := slices.DeleteFunc(slices.Clone(m.docker.requests), func(r *request) bool { return !m.asksFor(r, t) })
	switch {
	case len(asking) == 0:
		m.giveUnasked(t)
	case t.IsExec && len(asking) > 1:
		// The engine grants each start of one exec, and runs only one. They stay outstanding.
	case asking[0].granted:
		m.docker.requests = slices.DeleteFunc(m.docker.requests, func(r *request) bool { return r == asking[0] })
		m.claim(t, asking[0])
	default:
		for _, r := range asking {
			if len(r.tasks) < maxTasks {
				r.tasks = append(r.tasks, t)
				t.waiting, t.prospects = t.waiting+1, append(t.prospects, r.jobs...)
			}
		}
	}
}
