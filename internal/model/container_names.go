package model

import "github.com/brood/brood/internal/docker"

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
	if m.docker.names == nil || len(m.docker.names) == maxNames {
		m.docker.names = map[containerKey]string{}
	}
	m.docker.names[key] = name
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

// nameOf returns the name of a launch's container, or "". A job's own list is the
// word of its client, and so serves that job alone.
func (m *Model) nameOf(l *launch, jobs []*Job) string {
	name := m.docker.names[containerKey{l.realm, l.Container}]
	for _, job := range jobs {
		if name == "" {
			name = job.ContainerNames[l.Container]
		}
	}
	return name
}
