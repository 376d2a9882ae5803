package model

import (
	"slices"

	"github.com/brood/brood/internal/docker"
)

// A container is owned by the jobs of the last start that the engine granted. It has no
// owner if that start came from outside all jobs. Only an owner is given the later runs
// of a container, so only an owner can leak it.

// assign gives a granted request the task that it has caused.
func (m *Model) assign(t *task, r *request) {
	t.unrequested = false
	switch r.Action {
	case docker.Start:
		m.assignStart(t, r)
	case docker.Restart:
		m.assignRestart(t, r)
	default:
		m.claimTask(t, r)
	}
}

// assignStart makes the jobs of a granted start the owners of the container.
func (m *Model) assignStart(t *task, r *request) {
	m.clearOwners(t)
	for _, c := range m.claimTask(t, r) {
		c.owner = r
		c.started = true
	}
	// A runtime that runs its containers in a virtual machine leaves no process to follow.
	if !t.entered {
		r.recordUnattributed(NotFound, nil)
	}
}

// assignRestart leaves the container with its owner if the owner asked for the restart, or if the
// container was running. The answer does not say whether it was, so a restart never makes a new owner.
func (m *Model) assignRestart(t *task, r *request) {
	owned := m.ownedContainer(t)
	if owned != nil && (r.wasRunning[owned] || slices.Contains(r.jobs, owned.job)) {
		for _, c := range m.claimTask(t, owned.owner) {
			c.restarts = 0 // The engine resets its own count too.
		}
	} else {
		m.clearOwners(t)
	}
	for job := range openJobs(r.jobs) {
		if job.containerOf(t) == nil {
			job.recordUnattributed(r.client, Restarted)
		}
	}
}

// assignUnrequested gives the owner a task for which no request was seen: a health check, or a
// run under the restart policy. The job's client later compares the count of such runs with the engine's.
func (m *Model) assignUnrequested(t *task) {
	switch owned := m.ownedContainer(t); {
	case owned == nil:
	case t.IsExec:
		m.claimTask(t, owned.owner)
	case slices.ContainsFunc(m.docker.requests, m.startsUnknownTarget):
		owned.owner.recordUnattributed(Contested, nil)
		m.clearOwners(t)
	default:
		for _, c := range m.claimTask(t, owned.owner) {
			c.restarts++
		}
	}
}

func (m *Model) startsUnknownTarget(r *request) bool {
	return r.startsContainer() && !m.isKnownTarget(r.Target)
}

// ownedContainer returns the task's container in one of the open jobs that own it, or nil.
func (m *Model) ownedContainer(t *task) *container {
	for _, job := range slices.Backward(m.jobs) {
		if c := job.containers.byID[t.Container]; c != nil && c.owner != nil && c.engine == t.realm {
			return c
		}
	}
	return nil
}

func (m *Model) clearOwners(t *task) {
	for c := m.ownedContainer(t); c != nil; c = m.ownedContainer(t) {
		c.owner = nil
		c.started = false
		c.restarts = 0
	}
}

// runningOwnedContainers returns the owned containers that run now, and that the target may refer to.
func (m *Model) runningOwnedContainers(target string) map[*container]bool {
	running := map[*container]bool{}
	for _, p := range m.live {
		for c := range p.task.allContainers {
			if c.owner != nil && m.mayReferTo(target, c) {
				running[c] = true
			}
		}
	}
	return running
}

// jobsStopping returns the jobs that are waiting for the engine to stop a container.
// The engine's SIGKILL counts as theirs.
func (m *Model) jobsStopping(c *container) (jobs []*Job) {
	for _, r := range m.docker.requests {
		if (r.Action == docker.End || r.Action == docker.Restart) && m.mayReferTo(r.Target, c) {
			jobs = append(jobs, r.jobs...)
		}
	}
	return jobs
}
