package build

import (
	"github.com/brood/brood/internal/docker"
	"github.com/brood/brood/internal/report"
)

// EngineFacts is what the job's client has learnt of Docker, with its own rights, once the job was closed.
type EngineFacts struct {
	// States lacks the containers that are gone, and those in Failures.
	States map[string]docker.State
	// Failures says by ID why Docker gave no answer about a container.
	Failures map[string]error
	// JustClosed says that this client has closed the job. Its --keep then applies,
	// and nobody has had the time to start a container since.
	JustClosed bool
	// OutOfSight is [docker.IsOutOfSight].
	OutOfSight bool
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
		switch failure := facts.Failures[c.ID]; {
		case !c.Started:
		case known:
			compareRestarts(r, c, state, facts.JustClosed)
		// A run that the job was seen to start, and that goes on, needs no word of Docker's.
		case failure != nil && !c.Kept && (!c.Leaked || c.Restarts > 0):
			c.Unconfirmed = true
			warn(r, "brood cannot tell what restart policies have done with the job's containers: %v", failure)
		}
	}
}

func compareRestarts(r *report.Report, c *report.Container, state docker.State, justClosed bool) {
	switch {
	case state.Restarts < c.Restarts:
		c.Started, c.Leaked, c.Kept = false, false, false
		if justClosed {
			warn(r, "%s was started again by a way that brood cannot follow; the figures include that run, which may be another's", c.Title())
		}
	case c.Leaked || c.Kept || !state.Active || state.Restarts == c.Restarts:
	case justClosed:
		c.Leaked, c.Restarting = true, true
	default:
		c.Unconfirmed = true
		warn(r, "Docker has restarted %s since the job ended; it is left alone, as somebody else may have started it", c.Title())
	}
}
