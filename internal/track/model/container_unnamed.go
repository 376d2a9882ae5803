package model

import (
	"slices"
	"strings"

	"github.com/brood/brood/internal/docker"
)

// A member may start a container by a name that the model has not seen, as when the container is older than the job.
// The engine grants a start only after the container's runtime has begun. So the container is among those whose
// runtimes began between the request and its answer, and usually that is only one.
//
// If there are several, the request stays unidentified, and their tasks stay unclaimed. That ends when other requests
// have claimed all but one, or when Docker has been asked for the ID.

const (
	maxCandidates   = 256
	maxUnidentified = 256
)

// mayMean reports whether a request for an unknown target may have caused a task.
func (m *Model) mayMean(r *request, t *task) bool {
	if !r.targetUnknown || t.IsExec {
		return false
	}
	name := m.containerName(t, r.jobs...)
	return name == "" || name == r.Target || strings.HasPrefix(t.Container, r.Target)
}

// awaitIdentity takes over the tasks of a granted request for an unknown target.
func (m *Model) awaitIdentity(r *request) {
	if len(m.docker.unidentified) == maxUnidentified {
		m.abandon(m.docker.unidentified[0])
		m.docker.unidentified = slices.Delete(m.docker.unidentified, 0, 1)
	}
	m.docker.unidentified = append(m.docker.unidentified, r)
}

// identifyStarts assigns the requests whose containers have become certain. Each can make another one certain.
func (m *Model) identifyStarts() {
	for before := 0; len(m.docker.unidentified) != before; {
		before = len(m.docker.unidentified)
		m.docker.unidentified = slices.DeleteFunc(m.docker.unidentified, m.identifyStart)
	}
}

// identifyStart reports whether the request needs to wait no longer.
func (m *Model) identifyStart(r *request) bool {
	candidates := slices.DeleteFunc(slices.Clone(r.tasks), func(t *task) bool {
		return t.realm != r.engine || t.claimedBy != nil || !m.mayMean(r, t)
	})
	if len(candidates) == 0 || len(jobsFollowingDocker(r.jobs)) == 0 {
		m.abandon(r)
		return true
	}
	t := candidates[0]
	if i := slices.IndexFunc(candidates, func(t *task) bool { return t.Container == r.targetID }); i >= 0 {
		t = candidates[i]
	} else if r.missedTasks || slices.ContainsFunc(candidates, func(o *task) bool { return o.Container != t.Container }) {
		return false
	}
	if !strings.HasPrefix(t.Container, r.Target) {
		m.nameContainer(containerKey{r.engine, t.Container}, r.Target)
	}
	m.assign(t, r)
	m.releaseTasks(r)
	return true
}

// UnidentifiedTargets returns the names by which the job has started containers that are still missing.
func (j *Job) UnidentifiedTargets() (targets []string) {
	for _, r := range j.model.docker.unidentified {
		if slices.Contains(r.jobs, j) {
			targets = append(targets, r.Target)
		}
	}
	return targets
}

// HasTargetsToLookUp reports whether [Model.TakeTargetsToLookUp] would return any.
func (m *Model) HasTargetsToLookUp() bool {
	return slices.ContainsFunc(m.docker.unidentified, func(r *request) bool { return !r.lookedUp })
}

// TakeTargetsToLookUp returns the names for which Docker should be asked, each only once.
func (m *Model) TakeTargetsToLookUp() (targets []string) {
	for _, r := range m.docker.unidentified {
		if !r.lookedUp {
			r.lookedUp = true
			targets = append(targets, r.Target)
		}
	}
	return targets
}

// IdentifyTarget takes Docker's answer. It only chooses among a request's candidates, so a wrong engine can do no harm.
func (m *Model) IdentifyTarget(target, id string) {
	for _, r := range m.docker.unidentified {
		if r.Target == target && docker.IsID(id) {
			r.targetID = id
		}
	}
	m.identifyStarts()
}
