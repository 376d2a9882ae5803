package build

import (
	"cmp"

	"github.com/brood/brood/internal/docker"
	"github.com/brood/brood/internal/report"
)

// DockerFacts is what the job's client has learned from Docker after the job was closed.
type DockerFacts struct {
	// States is keyed by container ID. It omits removed containers, and those in Failures.
	States map[string]docker.State
	// Failures holds the error for each container that could not be inspected.
	Failures map[string]error
	// JustClosed is set if this client has closed the job. Its --keep then applies, and no other client has had
	// time to start a container since.
	JustClosed bool
	// OutOfSight is set if DOCKER_HOST names an engine whose requests brood cannot observe.
	OutOfSight bool
}

// AddDockerFacts adds the container names that Docker has chosen, and compares each container's restarts with
// Docker's own count.
func AddDockerFacts(r *report.Report, facts DockerFacts) {
	if facts.OutOfSight && r.Job.ContainerTracking == report.Followed {
		r.Job.ContainerTracking = report.Partial
		r.Totals.RemoveUpperEnd(r.Job.UncountedDoubt())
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
		// A leaked container that is still in its first run needs no confirmation from Docker.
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
			warn(r, "%s was started again by a way that brood cannot follow; "+
				"the figures include that run, which may be another's", c.Title())
			leaveOutOfLowerEnd(r, c)
		}
	case c.Leaked || c.Kept || !state.Active || state.Restarts == c.Restarts:
	case justClosed:
		c.Leaked, c.Restarting = true, true
	default:
		c.Unconfirmed = true
		warn(r, "Docker has restarted %s since the job ended; "+
			"it is left alone, as somebody else may have started it", c.Title())
	}
}

// leaveOutOfLowerEnd covers a container whose memory is in the job's peak, but may be another's.
func leaveOutOfLowerEnd(r *report.Report, c *report.Container) {
	peak := r.PeakRange()
	if peak == nil {
		return
	}
	peak.Lower -= min(peak.Lower, *cmp.Or(c.PeakMemoryBytes, &peak.Lower))
	r.Totals.PeakMemoryLowerBytes = &peak.Lower
	if peak.IsWide() {
		r.Totals.AddDoubt("a run of " + c.Title() + " may be another's")
	}
}
