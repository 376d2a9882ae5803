package build

import (
	"cmp"
	"slices"

	"github.com/brood/brood/internal/agentapi"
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
	// Keep has the names of --keep. The tracker does not know the name of a container that is older than the job.
	Keep []string
	// RyukSessions says of Testcontainers' sessions whether a Ryuk will remove their containers. It is nil if those
	// are leaks even so.
	RyukSessions map[string]bool
	// Survivors are the members that run now.
	Survivors []agentapi.Survivor
}

// AddDockerFacts adds the container names that Docker has chosen, keeps the containers that only Docker can show to be
// no leaks, and compares each container's restarts with Docker's own count.
func AddDockerFacts(r *report.Report, facts DockerFacts) {
	for i := range r.Containers {
		addName(r, &r.Containers[i], facts.States[r.Containers[i].ID].Name)
	}
	keepContainers(r, facts)
	for i := range r.Containers {
		c := &r.Containers[i]
		state, known := facts.States[c.ID]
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

// addName takes the name that Docker has for a container, which is empty if it is unknown.
func addName(r *report.Report, c *report.Container, name string) {
	switch {
	case name == "":
	case c.Name == nil:
		c.Name = &name
	case *c.Name != name && c.Leaked:
		c.Unconfirmed = true
		warn(r, "Docker has another name for %s; it is left alone, as it may be somebody else's", c.Title())
	}
}

func keepContainers(r *report.Report, facts DockerFacts) {
	isRyuk := func(c report.Container) bool {
		return facts.States[c.ID].IsRyuk || c.Name != nil && docker.IsRyukName(*c.Name)
	}
	hadRyuk := slices.ContainsFunc(r.Containers, isRyuk)
	kept := map[string]bool{}
	for i := range r.Containers {
		c := &r.Containers[i]
		state, known := facts.States[c.ID]
		// Ryuk may have been at work since the job was closed.
		isRemoved := c.Engine == report.Docker && c.Leaked && !known && facts.Failures[c.ID] == nil
		isLeftToRyuk := facts.RyukSessions[state.Session] && (c.Leaked || state.Active) ||
			facts.RyukSessions != nil && hadRyuk && isRemoved
		for _, name := range facts.Keep {
			if c.IsNamedBy(name) {
				kept[c.ID] = true
				r.Warnings = slices.DeleteFunc(r.Warnings, func(warning string) bool { return warning == unmatchedKeep(name) })
			}
		}
		kept[c.ID] = kept[c.ID] || isLeftToRyuk || isRyuk(*c) && (c.Leaked || state.Active)
		c.Kept = c.Kept || c.Started && kept[c.ID]
	}
	if members := membersOf(r, kept, facts.Survivors); len(members) > 0 {
		ApplyKeep(r, members)
	}
}

// membersOf returns the leaked members of some containers, as kept survivors.
func membersOf(r *report.Report, containers map[string]bool, now []agentapi.Survivor) (members []agentapi.Survivor) {
	marks := map[string][]string{}
	for _, s := range now {
		marks[s.ID] = s.Marks
	}
	for i := range r.Processes {
		if p := &r.Processes[i]; p.Leaked && containers[p.Container] {
			members = append(members, agentapi.Survivor{ID: p.ID, Kept: true, Marks: marks[p.ID]})
		}
	}
	return members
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
