package model

import (
	"github.com/brood/brood/internal/docker"
	"github.com/brood/brood/internal/track/event"
)

// Where the requests to an engine are not followed, a sign of its use leaves the job's work unattributed. An engine
// that is a member itself is no such sign, since its containers are members too.

// recordDockerUse records that a member talks to Docker's usual socket, in the jobs that do not follow that.
func (m *Model) recordDockerUse(e event.Traffic) {
	m.recordSocketUse(e, NotFollowed, func(job *Job) bool { return !job.followsDocker() })
}

func (m *Model) recordConnect(e event.Traffic) {
	socket := string(e.Head)
	if docker.IsUsualSocket(socket) {
		m.recordDockerUse(e)
		return
	}
	m.recordSocketUse(e, OtherSocket, func(job *Job) bool { return job.Engine.HasSocket(socket) })
}

func (m *Model) recordSocketUse(e event.Traffic, why Reason, concerns func(*Job) bool) {
	p := m.find(e.Process)
	// A brood that runs in the job only inspects and stops containers.
	if p == nil || e.FromBrood {
		return
	}
	server := m.live[e.Peer]
	for job := range openJobs(p.live.jobs) {
		if concerns(job) && (server == nil || !job.has(server)) {
			job.recordUnattributed(p, why)
		}
	}
}

func (m *Model) recordListener(e event.Traffic) {
	if p := m.find(e.Process); p != nil {
		for job := range openJobs(p.live.jobs) {
			job.containers.listeners[e.Server.Port()] = p.id
		}
	}
}

// recordDial takes an event without a process as one of every job. Polling cannot tell who made a closed connection.
func (m *Model) recordDial(e event.Traffic) {
	p := m.find(e.Process)
	jobs := m.jobs
	if p != nil {
		jobs = p.live.jobs
	} else if e.Process != (event.ID{}) {
		return
	}
	for job := range openJobs(jobs) {
		isOwn := e.Server.Addr().IsLoopback() && m.find(job.containers.listeners[e.Server.Port()]) != nil
		if job.Engine.HasServer(e.Server) && !isOwn {
			job.recordUnattributed(p, OverTCP)
		}
	}
}

func (m *Model) recordForeignStart() {
	for _, job := range m.jobs {
		job.recordUnattributed(nil, BeganOnHost)
	}
}
