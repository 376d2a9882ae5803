package agent

import (
	"time"

	"github.com/brood/brood/internal/agentapi"
	"github.com/brood/brood/internal/track/model"
)

// What one user or one container may take. docs/agent.md lists the same.
const (
	// DefaultMaxJobs is the usual Options.MaxJobs.
	DefaultMaxJobs = 128

	// maxConnections come beside one for each job that a user may open, on which it waits for a level.
	maxConnections = 256
	maxStreams     = 4
	// maxHeavyTasks bounds the reports and lists that are in memory at once.
	maxHeavyTasks = 4

	// A user's open jobs share room for listedPerUser processes. A job gets what
	// it asks for up to listedPerJob, and listedAtLeast even when none is left.
	listedPerUser = 16 * model.DefaultMaxProcesses
	listedPerJob  = 1_000_000
	listedAtLeast = 10_000

	maxHeaderBytes = 16 << 10
	maxKeepNames   = 256
	maxExcused     = 256
	maxCIBytes     = 256

	// readPatience is for a whole request, and writePatience for each piece of an answer.
	readPatience  = 5 * time.Second
	writePatience = 10 * time.Second
)

// What all may take together. Anybody can make more containers, so those share a part, and cannot take the users'.
const (
	// DefaultMaxHostJobs is the usual Options.MaxHostJobs.
	DefaultMaxHostJobs = 4096

	maxContainerConnections = 16 * maxConnections
	listedByContainers      = 4 * listedPerUser
)

// jobLimits bounds the open jobs of each party, and of all.
type jobLimits struct{ each, host int }

func (l jobLimits) ofContainers() int { return l.host / 2 }

// roomFor returns how many processes a new job of the party may list, or refuses the job. It needs the agent's lock.
func (a *agent) roomFor(p party) (int, error) {
	jobs, room := 0, listedPerUser
	containerJobs, containerRoom := 0, listedByContainers
	for _, other := range a.open {
		if other.party == p {
			jobs, room = jobs+1, room-other.listed
		}
		if other.party.container != 0 && p.container != 0 {
			containerJobs, containerRoom = containerJobs+1, containerRoom-other.listed
		}
	}
	switch {
	case jobs >= a.limits.each:
		return 0, refuse(agentapi.TooMany, "too many open jobs: the agent's limit is %d for a user or a container; see `brood job list` and stop some", a.limits.each)
	case len(a.open) >= a.limits.host || p.container != 0 && containerJobs >= a.limits.ofContainers():
		return 0, refuse(agentapi.TooMany, "too many open jobs on this host: the agent's limit is %d, and %d of them for containers; raise its --max-host-jobs",
			a.limits.host, a.limits.ofContainers())
	}
	return min(listedPerJob, max(min(room, containerRoom), listedAtLeast)), nil
}
