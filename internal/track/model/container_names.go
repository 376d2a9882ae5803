package model

import (
	"strings"

	"github.com/brood/brood/internal/docker"
)

// A client may start a container by its name, while a runtime is told only its ID.
// So the model learns names from the requests that create and rename containers.

// containerKey tells apart the containers of several engines.
type containerKey struct {
	engine realm
	id     string
}

const maxNames = 16384

func (m *Model) nameContainer(key containerKey, name string) {
	if key.id == "" || name == "" {
		return
	}
	if m.docker.names == nil {
		m.docker.names = map[containerKey]string{}
	}
	// Any name may make room. Nearly all are of containers that are long gone.
	for other := range m.docker.names {
		if len(m.docker.names) < maxNames {
			break
		}
		delete(m.docker.names, other)
	}
	m.docker.names[key] = name
	m.learnName(name)
}

func (m *Model) renameContainer(r *request) {
	ids := map[string]bool{r.Target: docker.IsID(r.Target)}
	for key, name := range m.docker.names {
		if key.engine == r.engine && docker.Means(r.Target, key.id, name) {
			ids[key.id] = true
		}
	}
	for _, job := range followingDocker(m.jobs) {
		for id, name := range job.ContainerNames {
			if _, newer := m.docker.names[containerKey{r.engine, id}]; !newer && docker.Means(r.Target, id, name) {
				ids[id] = true
			}
		}
		for _, c := range job.containers.inOrder {
			if c.engine == r.engine && docker.Means(r.Target, c.id, c.name) {
				ids[c.id], c.name = true, r.Name
			}
		}
	}
	for id, isMeant := range ids {
		if isMeant {
			m.nameContainer(containerKey{r.engine, id}, r.Name)
		}
	}
}

// nameOf returns the name of a task's container, or "". A job's own list is the
// word of its client, and so serves that job alone.
func (m *Model) nameOf(t *task, jobs []*Job) string {
	name := m.docker.names[containerKey{t.realm, t.Container}]
	for _, job := range jobs {
		if name == "" {
			name = job.ContainerNames[t.Container]
		}
	}
	return name
}

// knowsTarget reports whether the model can tell which container a request's target means.
func (m *Model) knowsTarget(target string) bool {
	return docker.IsStartOfID(target) || m.docker.known[target]
}

// learnName is for knowsTarget, which errs on the safe side if it forgets one.
func (m *Model) learnName(name string) {
	if m.docker.known == nil || len(m.docker.known) == maxNames {
		m.docker.known = map[string]bool{}
	}
	m.docker.known[name] = true
}

// mayMean also allows for a few digits of the ID, and for a name that Docker made up. It is too loose to claim by.
func (m *Model) mayMean(target string, c *container) bool {
	return c.isNamedBy(target) || (c.name == "" || strings.HasPrefix(c.id, target)) && !m.knowsTarget(target)
}
