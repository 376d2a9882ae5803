package agent

import (
	"time"

	"github.com/brood/brood/internal/agentapi"
	"github.com/brood/brood/internal/track/model"
)

// The limits for each tenant. docs/agent.md lists them too.
const (
	// DefaultMaxJobs is the default for [Options.MaxJobs].
	DefaultMaxJobs = 128

	// A tenant gets maxConnections, plus one for each job that it may open: a job holds one to wait for a memory level.
	maxConnections = 256
	maxStreams     = 4
	// maxHeavyTasks bounds the reports and lists that are in memory at once.
	maxHeavyTasks = 4

	// A tenant's open jobs may together list maxListedPerTenant processes. One job gets what it
	// asks for up to maxListedPerJob, and up to minListedPerJob even when the tenant has none left.
	maxListedPerTenant = 16 * model.DefaultMaxProcesses
	maxListedPerJob    = 1_000_000
	minListedPerJob    = 10_000

	maxHeaderBytes = 16 << 10
	maxKeepNames   = 256
	maxExcused     = 256
	maxCIBytes     = 256

	// readTimeout applies to a whole request, and writeTimeout to each write of a response.
	readTimeout  = 5 * time.Second
	writeTimeout = 10 * time.Second
)

// The limits for the whole host. Anybody can create more containers, so all containers
// share one part of each limit and cannot crowd out the host's users.
const (
	// DefaultMaxHostJobs is the default for [Options.MaxHostJobs].
	DefaultMaxHostJobs = 4096

	maxContainerConnections = 16 * maxConnections
	maxListedByContainers   = 4 * maxListedPerTenant
)

// jobLimits bounds the number of open jobs.
type jobLimits struct{ perTenant, host int }

func (l jobLimits) allContainers() int { return l.host / 2 }

// processBudget returns how many processes a new job of the tenant may list, or an error if the
// tenant may not open another job. The caller must hold a.mu.
func (a *agent) processBudget(t tenant) (int, error) {
	var own, containers struct{ jobs, listed int }
	for _, other := range a.open {
		if other.tenant == t {
			own.jobs++
			own.listed += other.maxListed
		}
		if other.tenant.container != 0 && t.container != 0 {
			containers.jobs++
			containers.listed += other.maxListed
		}
	}
	switch {
	case own.jobs >= a.limits.perTenant:
		return 0, refuse(agentapi.TooMany, "too many open jobs: the agent's limit is %d for a user or a container; "+
			"see `brood job list` and stop some", a.limits.perTenant)
	case len(a.open) >= a.limits.host || t.container != 0 && containers.jobs >= a.limits.allContainers():
		return 0, refuse(agentapi.TooMany, "too many open jobs on this host: the agent's limit is %d, "+
			"and %d of them for containers; raise its --max-host-jobs", a.limits.host, a.limits.allContainers())
	}
	left := min(maxListedPerTenant-own.listed, maxListedByContainers-containers.listed)
	return min(maxListedPerJob, max(left, minListedPerJob)), nil
}
