package model

import (
	"slices"

	"github.com/brood/brood/internal/docker"
)

// A container is owned by the jobs of the last start that the engine granted, and by nobody
// if that was an outsider's. Only an owner gets a later run of it, so only an owner can leak it.

// giveStart hands the container to the jobs of a start that was granted.
func (m *Model) giveStart(t *task, r *request) {
	m.disown(t)
	for _, c := range m.claim(t, r) {
		c.owner, c.started = r, true
	}
	// A runtime that keeps its containers in a virtual machine leaves nothing to follow.
	if !t.begun {
		r.doubt(NotFound, nil)
	}
}

// giveRestart leaves the container with its owner if that has asked, or if it ran.
// A restart does not tell whether it found the container running, so it makes no new owner.
func (m *Model) giveRestart(t *task, r *request) {
	c := m.ownersEntry(t)
	if c != nil && (r.foundRunning[c] || slices.Contains(r.jobs, c.job)) {
		for _, c := range m.claim(t, c.owner) {
			c.restarts = 0 // The engine counts anew too.
		}
	} else {
		m.disown(t)
	}
	for job := range openJobs(r.jobs) {
		if job.entryFor(t) == nil {
			job.doubt(r.client, Restarted)
		}
	}
}

// giveUnasked is for what nobody was seen to ask for: a health check, or a run under
// the restart policy. The job's client checks the count of such runs against the engine's.
func (m *Model) giveUnasked(t *task) {
	c := m.ownersEntry(t)
	switch {
	case c == nil:
	case t.IsExec:
		m.claim(t, c.owner)
	case slices.ContainsFunc(m.docker.requests, func(r *request) bool { return r.starts() && !m.knowsTarget(r.Target) }):
		c.owner.doubt(Contested, nil)
		m.disown(t)
	default:
		for _, c := range m.claim(t, c.owner) {
			c.restarts++
		}
	}
}

// ownersEntry returns the entry of one of the open jobs that own a task's container, or nil.
func (m *Model) ownersEntry(t *task) *container {
	for _, job := range slices.Backward(m.jobs) {
		if c := job.containers.byID[t.Container]; c != nil && c.owner != nil && c.engine == t.realm {
			return c
		}
	}
	return nil
}

func (m *Model) disown(t *task) {
	for c := m.ownersEntry(t); c != nil; c = m.ownersEntry(t) {
		c.owner, c.started, c.restarts = nil, false, 0
	}
}

// runningContainers returns the owned containers that a restart means, and that run now.
func (m *Model) runningContainers(target string) map[*container]bool {
	running := map[*container]bool{}
	for _, p := range m.live {
		for c := range p.task.entries {
			if c.owner != nil && m.mayMean(target, c) {
				running[c] = true
			}
		}
	}
	return running
}

// askersOfEnd returns the jobs that are waiting for the engine to end a container. Its SIGKILL is theirs.
func (m *Model) askersOfEnd(c *container) (jobs []*Job) {
	for _, r := range m.docker.requests {
		if (r.Action == docker.End || r.Action == docker.Restart) && m.mayMean(r.Target, c) {
			jobs = append(jobs, r.jobs...)
		}
	}
	return jobs
}

// claim gives a task to the jobs of a request, and returns their entries for its container.
func (m *Model) claim(t *task, r *request) (joined []*container) {
	if t.claimant != nil {
		r.doubt(NotFound, nil)
		return nil
	}
	if len(t.containers) == 0 {
		t.claimant = r
	}
	for _, job := range followingDocker(r.jobs) {
		if slices.ContainsFunc(t.containers, func(c *container) bool { return c.job == job }) {
			continue // The engine is a member, and so are its containers.
		}
		if c := job.addTask(t, r.client); c != nil {
			joined = append(joined, c)
		}
	}
	if len(joined) > 0 {
		m.catchUpWith(t, joined)
	}
	if t.overflowed {
		r.doubt(TooMany, nil)
	}
	return joined
}
