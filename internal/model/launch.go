package model

import (
	"slices"

	"github.com/brood/brood/internal/docker"
	"github.com/brood/brood/internal/program"
)

// launch is one run of a container runtime, with the processes that it has started:
// a container's first and all below it, or those of one exec.
//
// They are born before the engine answers, and only a request that was granted may claim
// them. Until then the launch keeps their sum and their ends itself.
type launch struct {
	docker.Task
	realm realm
	// mounts is the runtime's mount namespace. What execs in another is in the container.
	mounts uint64
	// outer is the launch that the runtime itself is in.
	outer *launch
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
	name   string
	launch *launch
}

const maxFinishedUnclaimed = 4096

func (l *launch) isUndecided() bool { return l != nil && l.waiting > 0 && l.claimant == nil }

func (l *launch) contains(p *process) bool {
	for inner := p.launch; inner != nil; inner = inner.outer {
		if inner == l {
			return true
		}
	}
	return false
}

// concerned returns the jobs of a process, with those that it may be about to join.
func (p *process) concerned() []*Job {
	jobs, l := p.run.jobs, p.run.starting
	if l == nil && p.launch.isUndecided() {
		l = p.launch
	}
	if l == nil {
		return jobs
	}
	for _, job := range l.prospects {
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
	task, isRuntime := docker.TaskOf(invocation.Command)
	switch {
	case isRuntime && starting != nil && starting.Task == task, starting != nil && docker.IsRuntimeInit(invocation.Command):
		// A runtime may run itself again, or be a wrapper around another.
	case isRuntime && mounts != 0:
		p.run.starting = m.beginLaunch(p, &launch{Task: task, realm: p.realm(invocation.UID), mounts: mounts, outer: p.launch, monitor: p.run.monitor})
	case docker.IsMonitor(&invocation.Names):
		p.run.starting, p.run.monitor = nil, &monitor{name: docker.MonitoredName(invocation.Command)}
	default:
		p.run.starting, p.run.monitor = nil, nil // such as a hook of the runtime's
	}
}

// beginLaunch returns nil if no job can come to count it.
func (m *Model) beginLaunch(runtime *process, l *launch) *launch {
	for job := range openJobs(runtime.run.jobs) {
		if job.Containers {
			job.addLaunch(l, runtime.containerClient(), !l.IsExec)
		}
	}
	if l.monitor != nil {
		l.monitor.launch = l
	} else {
		m.offer(l)
	}
	if len(l.containers) == 0 && l.waiting == 0 {
		return nil
	}
	return l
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

// offer finds the requests that a new launch may belong to.
func (m *Model) offer(l *launch) {
	asking := slices.DeleteFunc(slices.Clone(m.docker.requests), func(r *request) bool { return !m.asksFor(r, l) })
	switch {
	case len(asking) == 0:
		m.leaveToOwner(l)
	case l.IsExec && len(asking) > 1:
		// The engine grants each start of one exec, and runs only one. They stay outstanding.
	case asking[0].granted:
		m.docker.requests = slices.DeleteFunc(m.docker.requests, func(r *request) bool { return r == asking[0] })
		m.claim(l, asking[0], false)
	default:
		for _, r := range asking {
			if len(r.launches) < maxLaunches {
				r.launches = append(r.launches, l)
				l.waiting, l.prospects = l.waiting+1, append(l.prospects, r.jobs...)
			}
		}
	}
}

// leaveToOwner is for what the engine starts of its own accord: a health check, or a
// container again under its restart policy. That belongs to whoever started the container.
func (m *Model) leaveToOwner(l *launch) {
	for _, job := range slices.Backward(m.jobs) {
		c := job.containers.byID[l.Container]
		if c == nil || c.owner == nil || c.engine != l.realm {
			continue
		}
		// A name that brood does not know may be this container's.
		if !l.IsExec && slices.ContainsFunc(m.docker.requests, func(r *request) bool { return r.starts() && !docker.IsID(r.Target) }) {
			c.owner.doubt(NotFound, nil)
			m.disown(l)
		} else {
			m.claim(l, c.owner, false)
		}
		return
	}
}

// disown ends every job's ownership of a launch's container.
func (m *Model) disown(l *launch) {
	for _, job := range m.jobs {
		if c := job.containers.byID[l.Container]; c != nil && c.engine == l.realm {
			c.owner = nil
		}
	}
}

// claim gives a launch to the jobs of a request. If starts is set, the container is theirs from now on.
func (m *Model) claim(l *launch, r *request, starts bool) {
	if l.claimant != nil {
		r.doubt(NotFound, nil)
		return
	}
	if starts {
		m.disown(l)
	}
	if len(l.containers) == 0 {
		l.claimant = r
	}
	var joined []*container
	for _, job := range followingDocker(r.jobs) {
		if slices.ContainsFunc(l.containers, func(c *container) bool { return c.job == job }) {
			continue // The engine is a member, and so are its containers.
		}
		if c := job.addLaunch(l, r.client, starts); c != nil {
			if joined = append(joined, c); starts {
				c.owner = r
			}
		}
	}
	if len(joined) == 0 {
		return
	}
	if l.overflowed {
		r.doubt(TooMany, nil)
	}
	m.catchUpWith(l, joined)
}
