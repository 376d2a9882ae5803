package model

import (
	"strings"

	"github.com/brood/brood/internal/docker"
)

// A client may start a container by its name, but a runtime is given only its ID.
// So the model takes names from the requests that create and rename containers.

// containerKey distinguishes the containers of several engines.
type containerKey struct {
	engine realm
	id     string
}

const maxNames = 16384

func (m *Model) setContainerName(key containerKey, name string) {
	if key.id == "" || name == "" {
		return
	}
	if m.docker.names == nil {
		m.docker.names = map[containerKey]string{}
	}
	// It does not matter which name is evicted, since nearly all belong to containers that are gone.
	for other := range m.docker.names {
		if len(m.docker.names) < maxNames {
			break
		}
		delete(m.docker.names, other)
	}
	m.docker.names[key] = name
	m.addKnownName(name)
}

// nameContainer also gives the name to the jobs that list the container already.
func (m *Model) nameContainer(key containerKey, name string) {
	m.setContainerName(key, name)
	for _, job := range m.jobs {
		if c := job.containers.byID[key.id]; c != nil && c.engine == key.engine {
			c.name = name
		}
	}
}

func (m *Model) renameContainer(r *request) {
	ids := map[string]bool{}
	if docker.IsID(r.Target) {
		ids[r.Target] = true
	}
	for key, name := range m.docker.names {
		if key.engine == r.engine && docker.Matches(r.Target, key.id, name) {
			ids[key.id] = true
		}
	}
	for _, job := range jobsFollowingDocker(m.jobs) {
		for id, name := range job.ContainerNames {
			_, hasNewerName := m.docker.names[containerKey{r.engine, id}]
			if !hasNewerName && docker.Matches(r.Target, id, name) {
				ids[id] = true
			}
		}
		for _, c := range job.containers.inOrder {
			if c.engine == r.engine && c.isNamedBy(r.Target) {
				ids[c.id] = true
			}
		}
	}
	for id := range ids {
		m.nameContainer(containerKey{r.engine, id}, r.Name)
	}
}

// containerName returns the name of a task's container, or "". A job's ContainerNames
// come from its client and are not verified, so only those of the given jobs are used.
func (m *Model) containerName(t *task, jobs ...*Job) string {
	name := m.docker.names[containerKey{t.realm, t.Container}]
	for _, job := range jobs {
		if name == "" {
			name = job.ContainerNames[t.Container]
		}
	}
	return name
}

// isKnownTarget reports whether the model can determine which container a request's target refers to.
func (m *Model) isKnownTarget(target string) bool {
	return docker.IsIDPrefix(target) || m.docker.knownNames[target]
}

// addKnownName may drop all earlier names. That is safe, since an unknown target only makes the model more cautious.
func (m *Model) addKnownName(name string) {
	if m.docker.knownNames == nil || len(m.docker.knownNames) == maxNames {
		m.docker.knownNames = map[string]bool{}
	}
	m.docker.knownNames[name] = true
}

// mayReferTo is like isNamedBy, but also accepts a very short prefix of the ID, and a name
// that Docker may have generated. It is too loose for deciding who gets a container.
func (m *Model) mayReferTo(target string, c *container) bool {
	return c.isNamedBy(target) || (c.name == "" || strings.HasPrefix(c.id, target)) && !m.isKnownTarget(target)
}
