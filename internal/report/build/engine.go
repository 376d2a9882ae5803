package build

import (
	"slices"

	"github.com/brood/brood/internal/docker"
	"github.com/brood/brood/internal/report"
)

// EngineFacts is what the job's client has learnt of Docker, with its own rights, once the job was closed.
type EngineFacts struct {
	// States lacks the containers that are gone, or that it may not ask about.
	States map[string]docker.State
	// JustClosed says that nobody has had the time to start a container since.
	JustClosed bool
	// OutOfSight is [docker.IsOutOfSight].
	OutOfSight bool
	Keep       []string
}

// AddEngineFacts names the containers that Docker named, and holds their restarts against Docker's own count.
func AddEngineFacts(r *report.Report, facts EngineFacts) {
	if facts.OutOfSight && r.Job.ContainerTracking == report.Followed {
		r.Job.ContainerTracking = report.Partial
		warn(r, "DOCKER_HOST names no local socket that ends in docker.sock, so what the job starts there is not counted")
	}
	for i := range r.Containers {
		c := &r.Containers[i]
		state, known := facts.States[c.ID]
		if c.Name == nil && state.Name != "" {
			c.Name = &state.Name
		}
		switch {
		case !known || !c.Started:
		case state.Restarts < c.Restarts:
			c.Started, c.Leaked = false, false
			if facts.JustClosed {
				warn(r, "%s was started again by a way that brood cannot follow; the figures include that run, which may be another's", c.Title())
			}
		case facts.JustClosed && !c.Leaked && state.Active && state.Restarts > c.Restarts && !isKept(r, c, facts.Keep):
			c.Leaked, c.Restarting = true, true
		}
	}
}

// isKept is for a container that has no live process to ask about.
func isKept(r *report.Report, c *report.Container, keep []string) bool {
	return slices.ContainsFunc(keep, c.IsNamedBy) ||
		slices.ContainsFunc(r.Processes, func(p report.Process) bool { return p.Container == c.ID && p.Names().MatchesAny(keep) })
}
