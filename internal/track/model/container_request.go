package model

import (
	"slices"

	"github.com/brood/brood/internal/docker"
	"github.com/brood/brood/internal/track/event"
)

// request is a client's request to Docker. The model holds it until it is refused or has claimed its task.
type request struct {
	docker.Request
	// connection is 0 once the request is answered.
	connection uint64
	// client is nil if it is not tracked.
	client *process
	// jobs are those of the client's jobs that follow their containers.
	jobs []*Job
	// ancestry is what a child of the client would have had at the time of the request.
	ancestry *ancestry
	// tasks began while the request waited for its answer, and may have been caused by it.
	tasks []*task
	// wasRunning is set for a restart, to the containers that were running when it was sent.
	wasRunning map[*container]bool
	// engine is known once the request is granted.
	engine  realm
	granted bool

	// targetUnknown is set for a job's start of a container by a name that the model does not know.
	targetUnknown bool
	// missedTasks says that tasks had no room for all that may be its own.
	missedTasks bool
	// lookedUp says that Docker has been asked for the target's ID, and targetID is its answer.
	lookedUp bool
	targetID string
}

// realm is a user in a PID namespace. An engine and its runtimes are in the same realm, so a
// program that is merely named dockerd or runc cannot pass for part of someone else's engine.
type realm struct {
	uid       uint32
	namespace event.ID
}

func (p *process) realm(uid uint32) realm { return realm{uid, p.nesting.Namespace()} }

// Anybody can send requests to a socket of their own, so all that requests leave in the model is bounded.
const (
	maxRequests        = 4096
	maxTasksPerRequest = 8
)

// dockerState is kept only while an open job follows its containers.
type dockerState struct {
	// requests is ordered from the oldest.
	requests []*request
	// unidentified are granted starts whose targets may still be one of several containers.
	unidentified []*request
	names        map[containerKey]string
	knownNames   map[string]bool
}

// FollowsContainers reports whether an open job needs the Request and Answer steps of [event.Traffic].
func (m *Model) FollowsContainers() bool { return slices.ContainsFunc(m.jobs, (*Job).followsDocker) }

func (j *Job) followsDocker() bool { return j.open && j.Containers && j.ContainersUnseen == nil }

func jobsFollowingDocker(jobs []*Job) []*Job {
	return slices.DeleteFunc(slices.Clone(jobs), func(j *Job) bool { return !j.followsDocker() })
}

// Traffic implements event.Sink.
func (m *Model) Traffic(e event.Traffic) {
	m.advance(e.At)
	switch {
	case e.Step == event.Connect:
		m.recordConnect(e)
	case e.Step == event.Dial:
		m.recordDial(e)
	case e.Step == event.Listen:
		m.recordListener(e)
	case e.Step == event.ForeignStart:
		m.recordForeignStart()
	case !m.FollowsContainers():
	case e.Step == event.Request:
		m.handleRequest(e)
	default:
		m.handleAnswer(e)
		m.identifyStarts()
	}
}

func (m *Model) handleRequest(e event.Traffic) {
	unanswered := m.takeRequest(e.Connection)
	if unanswered != nil {
		m.abandon(unanswered)
	} else if len(m.docker.requests) == maxRequests {
		m.abandon(m.docker.requests[0])
		m.docker.requests = slices.Delete(m.docker.requests, 0, 1)
	}
	r := &request{Request: docker.ParseRequest(e.Head), connection: e.Connection, client: m.find(e.Process)}
	if r.client != nil {
		r.jobs = jobsFollowingDocker(r.client.live.jobs)
		r.ancestry = r.client.ancestryOfChildren()
		m.recordDockerUse(e)
		r.client.markRequestsSeen()
	}
	r.targetUnknown = r.startsContainer() && len(r.jobs) > 0 && r.Target != "" && !m.isKnownTarget(r.Target)
	if r.Action == docker.Restart {
		r.wasRunning = m.runningOwnedContainers(r.Target)
	}
	m.docker.requests = append(m.docker.requests, r)
}

// takeRequest removes and returns the request that waits for an answer on a connection, or nil.
func (m *Model) takeRequest(connection uint64) *request {
	for i, r := range slices.Backward(m.docker.requests) {
		if r.connection == connection && connection != 0 {
			m.docker.requests = slices.Delete(m.docker.requests, i, i+1)
			r.connection = 0
			return r
		}
	}
	return nil
}

func (m *Model) handleAnswer(e event.Traffic) {
	answer := docker.ParseResponse(e.Head)
	r := m.takeRequest(e.Connection)
	// A request is not seen if it is sent before the previous one is answered. Its answer then
	// comes with no request, or is paired with a read, which never gets the status of a start.
	if r == nil || r.Action == docker.Read && answer.Accepts(docker.Start) {
		r = &request{Request: docker.Request{Action: docker.Unreadable}, client: m.live[e.Peer]}
		if r.client != nil {
			r.jobs = jobsFollowingDocker(r.client.live.jobs)
		}
	}
	switch server := m.find(e.Process); {
	case !answer.Accepts(r.Action):
		for _, t := range r.tasks {
			// The engine was restarting the container at that moment.
			t.unrequested = t.unrequested || answer.WasRunning() && !r.targetUnknown
		}
	case e.Process == (event.ID{}):
		r.recordUnattributed(EngineInOuterNamespace, nil)
	case !docker.IsEngineName(e.Name) && (server == nil || !docker.IsEngine(&server.program.Names)):
		r.recordUnattributed(NoEngine, server)
	default:
		r.engine = realm{e.UID, e.Namespace}
		r.granted = true
		if r.targetUnknown {
			m.awaitIdentity(r)
			return
		}
		m.applyGranted(r, answer)
	}
	m.releaseTasks(r)
}

func (m *Model) applyGranted(r *request, answer docker.Response) {
	i := slices.IndexFunc(r.tasks, func(t *task) bool { return t.realm == r.engine })
	switch {
	case r.Action == docker.Create:
		m.setContainerName(containerKey{r.engine, answer.ID}, r.Name)
	case r.Action == docker.Rename:
		m.renameContainer(r)
	case r.Action == docker.Unreadable:
		r.recordUnattributed(Unreadable, nil)
	case r.Action == docker.Build:
		r.recordUnattributed(Built, nil)
	case i >= 0:
		m.assign(r.tasks[i], r)
	case r.Action == docker.StartExec:
		m.docker.requests = append(m.docker.requests, r) // An exec that streams is granted before it begins.
	default:
		r.recordUnattributed(NotFound, nil)
	}
}

func (r *request) startsContainer() bool {
	return r.Action == docker.Start || r.Action == docker.Restart
}

// startsWork reports whether the request can make the engine start processes.
func (r *request) startsWork() bool {
	return r.startsContainer() || r.Action == docker.StartExec || r.Action == docker.Build
}

// abandon stops waiting for the request's answer or task.
func (m *Model) abandon(r *request) {
	if r.startsWork() {
		r.recordUnattributed(r.reasonIfAbandoned(), nil)
	}
	m.releaseTasks(r)
}

func (r *request) reasonIfAbandoned() Reason {
	switch {
	case r.Action == docker.Build:
		return Built
	case r.granted:
		return NotFound
	}
	return Unanswered
}

// holdTask keeps a task for a request that may turn out to have caused it.
func (r *request) holdTask(t *task) {
	room := maxTasksPerRequest
	if r.targetUnknown {
		room = maxCandidates
	}
	if len(r.tasks) == room {
		r.missedTasks = true
		return
	}
	r.tasks = append(r.tasks, t)
	t.pendingRequests++
	t.possibleJobs = append(t.possibleJobs, r.jobs...)
}

func (m *Model) releaseTasks(r *request) {
	for _, t := range r.tasks {
		if t.unrequested && t.pendingRequests == 1 && t.awaitsClaim() {
			m.assignUnrequested(t)
		}
		t.pendingRequests--
		if t.pendingRequests == 0 {
			t.dropFinished()
		}
	}
	r.tasks = nil
}

// resetDocker drops the state that would go stale while the traffic is not followed.
func (m *Model) resetDocker() {
	for _, r := range slices.Concat(m.docker.requests, m.docker.unidentified) {
		m.releaseTasks(r)
	}
	m.docker = dockerState{}
}
