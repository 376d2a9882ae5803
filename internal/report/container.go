package report

import (
	"slices"

	"github.com/brood/brood/internal/docker"
	"github.com/brood/brood/internal/estimate"
)

// Container is what the job has run in one container.
type Container struct {
	ID     string  `json:"id"`
	Name   *string `json:"name"`
	Engine Engine  `json:"engine"`
	// Client is the member that asked for it.
	Client          string  `json:"client"`
	Processes       int     `json:"processes"`
	PeakMemoryBytes *uint64 `json:"peak_memory_bytes"`
	Timing
	// Restarts counts its runs under a restart policy.
	Restarts int `json:"restarts"`
	// Started is false if the job only exec'd into it, or if somebody else has started it since.
	// Such a container is never Leaked.
	Started   bool `json:"started"`
	Leaked    bool `json:"leaked"`
	OOMKilled bool `json:"oom_killed"`
	// Restarting means that it is Leaked although no member runs, because its policy restarts it.
	Restarting bool `json:"restarting,omitempty"`
	// Kept means that the job started it, and that it would be Leaked but for --keep, or for being a helper or in
	// the care of one.
	Kept bool `json:"kept,omitempty"`
	// Unconfirmed means that Docker did not confirm what its restart policy has done. If it is
	// Leaked, somebody else may have started this run, so it is not stopped. If not, it may run again.
	Unconfirmed bool `json:"unconfirmed,omitempty"`
}

// Engine is what runs a container.
type Engine string

const (
	Docker Engine = "docker"
	Podman Engine = "podman"
)

// Tracking is how well the job's containers were followed. It is empty under --containers=false.
type Tracking string

// Partial means that some of the job's work in Docker is not counted, and Unseen that none is.
// Podman's containers may be listed in any case.
const (
	Followed Tracking = "followed"
	Partial  Tracking = "partial"
	Unseen   Tracking = "unseen"
)

// MissesContainers reports whether the job may have containers that it does not count.
func (j Job) MissesContainers() bool {
	return j.ContainerTracking == Partial || j.ContainerTracking == Unseen && !j.DockerUnused
}

// Title returns "container web", or the ID as `docker ps` shows it in place of an unknown name.
func (c *Container) Title() string {
	if c.Name != nil {
		return "container " + *c.Name
	}
	return "container " + docker.ShortID(c.ID)
}

// IsNamedBy reports whether a name given to --keep means the container.
func (c *Container) IsNamedBy(word string) bool {
	var name string
	if c.Name != nil {
		name = *c.Name
	}
	return docker.Matches(word, c.ID, name)
}

// MayBeHelper reports whether a kept process may have been kept without --keep, as Ryuk and Podman's pause process are.
func (p *Process) MayBeHelper() bool { return p.Container != "" || docker.MayBePause(p.Names()) }

// LeakedContainer returns the first that is Leaked, or nil.
func (r *Report) LeakedContainer() *Container {
	return r.findContainer(func(c Container) bool { return c.Leaked })
}

// UnconfirmedContainer returns the first that is Unconfirmed, or nil.
func (r *Report) UnconfirmedContainer() *Container {
	return r.findContainer(func(c Container) bool { return c.Unconfirmed })
}

func (r *Report) findContainer(is func(Container) bool) *Container {
	if i := slices.IndexFunc(r.Containers, is); i >= 0 {
		return &r.Containers[i]
	}
	return nil
}

// ContainerOf returns the container that a leak is in, or nil.
func (r *Report) ContainerOf(l *Leak, index *Index) *Container {
	// The root may be Podman's monitor, which is outside.
	for _, id := range l.Members {
		if home := index.Process(id).Container; home != "" {
			if c := r.findContainer(func(c Container) bool { return c.ID == home }); c != nil {
				return c
			}
		}
	}
	return nil
}

// LeakLabel is [Leak.Label] with the leak's container, if it has one.
func (r *Report) LeakLabel(l *Leak, index *Index) string {
	if c := r.ContainerOf(l, index); c != nil {
		return l.Label(index) + " in " + c.Title()
	}
	return l.Label(index)
}

// UncountedWork describes work of the job that no figure covers, to follow the words "the job".
// It is empty if there is none.
func (j Job) UncountedWork() string {
	switch {
	case j.MissesContainers():
		return "may have containers that brood could not count"
	case len(j.DaemonClients) > 0:
		return estimate.HandedOff(j.DaemonClients)
	}
	return ""
}
