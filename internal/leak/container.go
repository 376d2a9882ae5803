package leak

import (
	"slices"

	"github.com/brood/brood/internal/track/event"
	"github.com/brood/brood/internal/track/model"
)

// JobContainer is a container that a job has started, and that outlives it.
type JobContainer struct {
	ID     string
	Podman bool
	// Restarting says that its engine is about to run it again for the job.
	Restarting bool
	// Unconfirmed says that its run may be somebody else's.
	Unconfirmed bool
}

// ContainersToStop returns the leaked containers but for those that are spared.
func (p *Plan) ContainersToStop() []JobContainer {
	return slices.DeleteFunc(slices.Clone(p.job.LeakedContainers), func(c JobContainer) bool { return p.ContainerSpared(c.ID) != NoReason })
}

// ContainerSpared returns the reason not to stop a container that has leaked members, if there is one.
func (p *Plan) ContainerSpared(id string) Reason {
	switch i := slices.IndexFunc(p.job.LeakedContainers, func(c JobContainer) bool { return c.ID == id }); {
	case i < 0:
		return OthersContainer
	case p.job.LeakedContainers[i].Unconfirmed:
		return UnconfirmedRun
	case slices.ContainsFunc(p.job.Running, func(m model.Process) bool { return m.Kept && m.Container != nil && m.Container.ID == id }):
		return KeptInContainer
	}
	return NoReason
}

// ContainerOf returns the ID of the container that a leak is in, or "".
func (j Job) ContainerOf(root event.ID) string {
	if i := slices.IndexFunc(j.Survivors, func(m model.Survivor) bool { return m.ID == root }); i >= 0 {
		return j.Survivors[i].Container
	}
	return ""
}
