package model

import (
	"slices"

	"github.com/brood/brood/internal/classify/handoff"
	"github.com/brood/brood/internal/docker"
)

// Unattributed is work that a member has asked Docker for, and that the job does not count.
type Unattributed struct {
	// Client is the label of the member, or empty if the work may or may not be a member's.
	Client string
	Why    Reason
}

// Reason says why work is unattributed.
type Reason uint8

const (
	// NotFollowed is a connection from a job that does not follow its containers.
	NotFollowed Reason = iota
	// Unreadable is a granted request that was split over several writes, or could not be parsed.
	Unreadable
	// Unanswered is a start whose answer never came.
	Unanswered
	// NotFound is a granted start that could not be matched with a run of a container runtime.
	NotFound
	// Restarted is a restart of a container that the job does not own.
	Restarted
	// Contested is a new run of the job's container while somebody was starting a container by an unknown name.
	Contested
	// NoEngine is a start that was granted by a program other than Docker's daemon.
	NoEngine
	// EngineInOuterNamespace is a start that was granted from outside brood's PID namespace.
	EngineInOuterNamespace
	// Built is the build of an image, or a swarm service.
	Built
	// TooMany is more containers, or more exits before the engine's answer, than the model has room for.
	TooMany
	// OtherSocket is a connection to the job's engine on a Unix socket whose requests cannot be followed.
	OtherSocket
	// OverTCP is a connection to an engine over TCP.
	OverTCP
	// BeganOnHost is a container that began while the job ran, where its client cannot be seen.
	BeganOnHost
)

const maxUnattributed = 16

// recordUnattributed records the reason in the request's jobs, unless the request can start nothing.
// It skips the jobs that have the server as a member, since they count its work anyway. The server may be nil.
func (r *request) recordUnattributed(why Reason, server *process) {
	if !r.startsWork() && r.Action != docker.Unreadable {
		return
	}
	for job := range openJobs(r.jobs) {
		if server == nil || !job.has(server) {
			job.recordUnattributed(r.client, why)
		}
	}
}

func (j *Job) recordUnattributed(client *process, why Reason) {
	j.containers.unattributed = addUnattributed(j.containers.unattributed, client, why)
}

func addUnattributed(list []Unattributed, client *process, why Reason) []Unattributed {
	work := Unattributed{Why: why}
	if client != nil {
		work.Client = client.program.Label()
	}
	if len(list) >= maxUnattributed || slices.Contains(list, work) {
		return list
	}
	return append(list, work)
}

// withOutstandingRequests adds the job's requests that still wait for their answer or their task.
func (j *Job) withOutstandingRequests(list []Unattributed) []Unattributed {
	for _, r := range slices.Concat(j.model.docker.requests, j.model.docker.unidentified) {
		if r.startsWork() && slices.Contains(r.jobs, j) {
			list = addUnattributed(list, r.client, r.reasonIfAbandoned())
		}
	}
	return list
}

// markRequestsSeen records that the requests of a Docker client are followed, so that it is not
// reported as handing work to an outside daemon. If the client is a plug-in, that also applies
// to the docker command above it. A client that uses TCP or SSH never gets here.
func (p *process) markRequestsSeen() {
	for ; p != nil && p.live != nil && p.live.daemon != nil && handoff.IsDocker(p.live.daemon.Name); p = p.parent {
		p.live.requestsSeen = true
	}
}
