package model

import (
	"slices"

	"github.com/brood/brood/internal/classify/program"
	"github.com/brood/brood/internal/docker"
	"github.com/brood/brood/internal/track/model/memory"
)

// task is one run of a container runtime, with the processes that it has started. Those
// are a container's first process and its descendants, or the processes of one exec.
//
// They are created before the engine answers, and only a granted request may claim them.
// Until then the task keeps their memory and their exits itself.
type task struct {
	docker.Task
	realm realm
	// mounts is the runtime's mount namespace. A descendant that execs in another one is in the container.
	mounts uint64
	// outer is the task that the runtime itself runs in, or nil.
	outer *task
	// monitor is nil unless the engine is Podman.
	monitor *monitor
	// entered says that a process has entered the task.
	entered bool

	// containers has one for each job that counts the task.
	containers []*container
	// claimedBy is the request whose client is the parent of its first processes. It is
	// nil until the claim, and stays nil if they descend from a job by forks.
	claimedBy *request
	// pendingRequests counts the requests that may still claim it.
	pendingRequests int
	// unrequested says that the engine has begun it of its own accord, unless one of those requests claims it.
	unrequested bool
	// possibleJobs are the jobs that count it, or may do so later.
	possibleJobs []*Job

	ledger   memory.Ledger
	finished []*process
	// overflowed says that finished is incomplete, because it reached maxUnclaimedExits.
	overflowed bool
}

const maxUnclaimedExits = 4096

// monitor is Podman's conmon, which stays above a container for as long as that runs.
type monitor struct {
	name string
	task *task
}

// awaitsClaim is false for a nil task.
func (t *task) awaitsClaim() bool { return t != nil && t.pendingRequests > 0 && t.claimedBy == nil }

func (t *task) contains(p *process) bool {
	for inner := p.task; inner != nil; inner = inner.outer {
		if inner == t {
			return true
		}
	}
	return false
}

// allContainers yields the containers of the task and then those of the tasks around it. The task may be nil.
func (t *task) allContainers(yield func(*container) bool) {
	for ; t != nil; t = t.outer {
		for _, c := range t.containers {
			if !yield(c) {
				return
			}
		}
	}
}

func (t *task) dropFinished() {
	for _, p := range t.finished {
		p.listCount--
	}
	t.finished = nil
}

// currentAndPendingJobs returns the jobs of a live process, and those that it may join when its task is claimed.
func (p *process) currentAndPendingJobs() []*Job {
	jobs := p.live.jobs
	t := p.live.startingTask
	if t == nil && p.task.awaitsClaim() {
		t = p.task
	}
	if t == nil {
		return jobs
	}
	for _, job := range t.possibleJobs {
		if !slices.Contains(jobs, job) {
			jobs = appendCopy(jobs, job)
		}
	}
	return jobs
}

// followRuntime detects the execs that start a runtime or enter a container. It must
// be called before the process enters its new address space.
func (m *Model) followRuntime(p *process, invocation *program.Invocation, mounts uint64) {
	starting := p.live.startingTask
	if starting != nil && mounts != starting.mounts {
		m.leaveSpace(p)
		starting.addFirstProcess(p)
		return
	}
	described, isRuntime := docker.ParseTask(invocation.Command)
	switch {
	case starting != nil && (isRuntime && starting.Task == described || docker.IsRuntimeInit(invocation.Command)):
		// A runtime may exec itself again, or be a wrapper around another runtime.
	case isRuntime && mounts != 0:
		t := &task{Task: described, realm: p.realm(invocation.UID), mounts: mounts, outer: p.task, monitor: p.live.monitor}
		p.live.startingTask = m.beginTask(p, t)
	case docker.IsMonitor(&invocation.Names):
		p.live.startingTask = nil
		p.live.monitor = &monitor{name: docker.MonitoredName(invocation.Command)}
	default:
		p.live.startingTask, p.live.monitor = nil, nil // It is another program, such as one of the runtime's hooks.
	}
}

// beginTask returns t, or nil if no job can ever count it.
func (m *Model) beginTask(runtime *process, t *task) *task {
	// If the runtime is a member itself, as under Podman, no request is needed.
	for job := range openJobs(runtime.live.jobs) {
		if !job.Containers {
			continue
		}
		c := job.addTask(t, runtime.containerClient())
		if c != nil && !t.IsExec {
			c.started = true
		}
	}
	if t.monitor != nil {
		t.monitor.task = t
	} else {
		m.matchWithRequests(t)
	}
	if len(t.containers) == 0 && t.pendingRequests == 0 {
		return nil
	}
	return t
}

// containerClient returns the nearest ancestor of a runtime that is neither a monitor nor a shim.
func (p *process) containerClient() *process {
	for ancestor := range p.ancestors() {
		if names := &ancestor.program.Names; !docker.IsMonitor(names) && !docker.IsShim(names) {
			return ancestor
		}
	}
	return p
}

// matchWithRequests links a new task to the requests that may have caused it.
func (m *Model) matchWithRequests(t *task) {
	matches := slices.DeleteFunc(slices.Clone(m.docker.requests), func(r *request) bool { return !m.mayHaveCaused(r, t) })
	isOthersGuess := func(r *request) bool { return !r.targetUnknown && m.startsUnknownTarget(r) }
	for _, r := range m.docker.requests {
		if m.mayMean(r, t) && !slices.Contains(matches, r) {
			r.holdTask(t)
		}
	}
	switch {
	case len(matches) == 0 && t.pendingRequests > 0 && !slices.ContainsFunc(m.docker.requests, isOthersGuess):
		t.unrequested = true
	case len(matches) == 0:
		m.assignUnrequested(t)
	case t.IsExec && len(matches) > 1:
		// The engine grants every start of one exec, but runs only one. All of them stay outstanding.
	case matches[0].granted:
		m.docker.requests = slices.DeleteFunc(m.docker.requests, func(r *request) bool { return r == matches[0] })
		m.claimTask(t, matches[0])
	default:
		for _, r := range matches {
			r.holdTask(t)
		}
	}
}

func (m *Model) mayHaveCaused(r *request, t *task) bool {
	if t.IsExec {
		return r.Action == docker.StartExec && t.Exec != "" && r.Target == t.Exec && (!r.granted || r.engine == t.realm)
	}
	return r.startsContainer() && docker.Matches(r.Target, t.Container, m.containerName(t, r.jobs...))
}
