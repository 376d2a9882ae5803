package model

import (
	"slices"

	"github.com/brood/brood/internal/classify/handoff"
	"github.com/brood/brood/internal/docker"
	"github.com/brood/brood/internal/track/event"
)

// Unattributed is work that a member has asked of Docker, and that the job does not count.
type Unattributed struct {
	// Client is the label of the member.
	Client string
	Why    Doubt
}

// Doubt says why work is unattributed.
type Doubt uint8

// The doubts.
const (
	// NotFollowed is a connection from a job that does not follow its containers.
	NotFollowed Doubt = iota
	// Unreadable is a request that was granted, and was split or could not be parsed.
	Unreadable
	// Unanswered is a start whose answer never came.
	Unanswered
	// NotFound is a start that was granted, with no task that is known to be its own.
	NotFound
	// Restarted is a restart of a container that the job does not own.
	Restarted
	// Contested is a new run of the job's container while a start by an unknown name was under way.
	Contested
	// NoEngine is a start that another program than Docker's daemon has granted.
	NoEngine
	// EngineOutOfSight is a start that was granted from outside brood's PID namespace.
	EngineOutOfSight
	// Built is a build, or a swarm's service.
	Built
	// TooMany is more containers or early ends than the model has room for.
	TooMany
)

const maxUnattributed = 16

// doubt tells the request's jobs, but for those that the server is a member of. A request that starts nothing raises none.
func (r *request) doubt(why Doubt, server *process) {
	if r.isOutstanding() || r.Action == docker.Unreadable {
		for job := range openJobs(r.jobs) {
			if server == nil || !job.has(server) {
				job.doubt(r.client, why)
			}
		}
	}
}

func (j *Job) doubt(client *process, why Doubt) {
	j.containers.unattributed = addDoubt(j.containers.unattributed, client, why)
}

func addDoubt(list []Unattributed, client *process, why Doubt) []Unattributed {
	if doubt := (Unattributed{client.program.Label(), why}); len(list) < maxUnattributed && !slices.Contains(list, doubt) {
		return append(list, doubt)
	}
	return list
}

// unattributed adds the requests that are outstanding as the job closes.
func (j *Job) unattributed(closing bool) []Unattributed {
	list := slices.Clone(j.containers.unattributed)
	for _, r := range j.model.docker.requests {
		if closing && r.isOutstanding() && slices.Contains(r.jobs, j) {
			list = addDoubt(list, r.client, r.lack())
		}
	}
	return list
}

// noteDockerUse tells the jobs that do not follow containers that a member talks to Docker.
func (m *Model) noteDockerUse(e event.Traffic) {
	p, server := m.find(e.Process), m.live[e.Peer]
	// A brood that runs in the job only asks Docker about containers, and stops them.
	if p == nil || e.FromBrood {
		return
	}
	for job := range openJobs(p.run.jobs) {
		if !job.followsDocker() && (server == nil || !job.has(server)) {
			job.doubt(p, NotFollowed)
		}
	}
}

// noteFollowed clears a client of Docker's own, and the command above a plug-in, of having
// handed over work unseen. One that speaks over TCP or SSH never gets here.
func (p *process) noteFollowed() {
	for ; p != nil && p.run != nil && p.run.asks != nil && handoff.IsDocker(p.run.asks.Name); p = p.parent {
		p.run.followed = true
	}
}
