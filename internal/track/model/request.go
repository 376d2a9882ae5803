package model

import (
	"slices"

	"github.com/brood/brood/internal/docker"
	"github.com/brood/brood/internal/track/event"
)

// request is something that a client has asked of Docker, from then until it is refused or has found its task.
type request struct {
	docker.Request
	// connection is 0 once it is answered.
	connection uint64
	// client is nil if it is not tracked. jobs are those of its jobs that follow their containers.
	client   *process
	jobs     []*Job
	ancestry *ancestry
	// tasks began while it waited for its answer, and may be what it asked for.
	tasks []*task
	// foundRunning is set for a restart.
	foundRunning map[*container]bool
	// engine is known once it has granted the request.
	engine  realm
	granted bool
}

// realm is a user in a PID namespace. An engine and its runtimes are in the same one, so
// whoever only names a program dockerd or runc cannot pass for a part of another's engine.
type realm struct {
	uid       uint32
	namespace event.ID
}

func (p *process) realm(uid uint32) realm { return realm{uid, p.nesting.Namespace()} }

// Anybody can send requests to a socket of their own, so all that they leave in the model is bounded.
const (
	maxRequests = 4096
	maxTasks    = 8
)

// dockerState is kept only while an open job follows its containers.
type dockerState struct {
	// requests is oldest first.
	requests []*request
	names    map[containerKey]string
	known    map[string]bool
}

// FollowsContainers reports whether an open job needs the Request and Answer events.
func (m *Model) FollowsContainers() bool { return slices.ContainsFunc(m.jobs, (*Job).followsDocker) }

func (j *Job) followsDocker() bool { return j.open && j.Containers && j.ContainersUnseen == nil }

func followingDocker(jobs []*Job) []*Job {
	return slices.DeleteFunc(slices.Clone(jobs), func(j *Job) bool { return !j.followsDocker() })
}

// Traffic implements event.Sink.
func (m *Model) Traffic(e event.Traffic) {
	m.advance(e.At)
	switch {
	case e.Step == event.Connect:
		m.noteDockerUse(e)
	case !m.FollowsContainers():
	case e.Step == event.Request:
		m.ask(e)
	default:
		m.answer(e)
	}
}

func (m *Model) ask(e event.Traffic) {
	if earlier := m.takeRequest(e.Connection); earlier != nil {
		earlier.abandon()
	} else if len(m.docker.requests) == maxRequests {
		m.docker.requests[0].abandon()
		m.docker.requests = slices.Delete(m.docker.requests, 0, 1)
	}
	r := &request{Request: docker.ParseRequest(e.Head), connection: e.Connection, client: m.find(e.Process)}
	if r.client != nil {
		r.jobs, r.ancestry = followingDocker(r.client.run.jobs), r.client.ancestryBelow()
		m.noteDockerUse(e)
		r.client.noteFollowed()
	}
	if r.Action == docker.Restart {
		r.foundRunning = m.runningContainers(r.Target)
	}
	m.docker.requests = append(m.docker.requests, r)
}

// takeRequest removes and returns the one that waits for an answer on a connection, if any.
func (m *Model) takeRequest(connection uint64) *request {
	for i, r := range slices.Backward(m.docker.requests) {
		if r.connection == connection && connection != 0 {
			m.docker.requests, r.connection = slices.Delete(m.docker.requests, i, i+1), 0
			return r
		}
	}
	return nil
}

func (m *Model) answer(e event.Traffic) {
	answer, r := docker.ParseAnswer(e.Head), m.takeRequest(e.Connection)
	// A request that is sent before the last is answered goes unseen. Its answer then
	// comes with no request, or is paired with a read, which never gets a start's status.
	if r == nil || r.Action == docker.Read && answer.Grants(docker.Start) {
		r = &request{client: m.live[e.Peer]}
		if r.client != nil {
			r.jobs = followingDocker(r.client.run.jobs)
		}
	}
	defer r.releaseTasks()
	if !answer.Grants(r.Action) {
		for _, t := range r.tasks {
			if answer.WasRunning() && t.waiting == 1 && t.isUndecided() {
				m.giveUnasked(t) // The engine was restarting it just then.
			}
		}
		return
	}
	switch server := m.find(e.Process); {
	case server == nil:
		r.doubt(EngineOutOfSight, nil)
	case !docker.IsEngine(&server.program.Names):
		r.doubt(NoEngine, server) // What a member of the job does for it is seen anyway.
	default:
		r.engine, r.granted = server.realm(e.UID), true
		m.grant(r, answer)
	}
}

func (m *Model) grant(r *request, answer docker.Answer) {
	own := slices.IndexFunc(r.tasks, func(t *task) bool { return t.realm == r.engine })
	switch {
	case r.Action == docker.Create:
		m.nameContainer(containerKey{r.engine, answer.ID}, r.Name)
	case r.Action == docker.Rename:
		m.renameContainer(r)
	case r.Action == docker.Unreadable:
		r.doubt(Unreadable, nil)
	case r.Action == docker.Build:
		r.doubt(Built, nil)
	case own >= 0 && r.Action == docker.Start:
		m.giveStart(r.tasks[own], r)
	case own >= 0 && r.Action == docker.Restart:
		m.giveRestart(r.tasks[own], r)
	case own >= 0:
		m.claim(r.tasks[own], r)
	case r.Action == docker.StartExec:
		m.docker.requests = append(m.docker.requests, r) // An exec that streams is granted before it begins.
	default:
		r.doubt(NotFound, nil)
	}
}

// asksFor reports whether the request may be the cause of a task that begins now.
func (m *Model) asksFor(r *request, t *task) bool {
	if t.IsExec {
		return r.Action == docker.StartExec && t.Exec != "" && r.Target == t.Exec && (!r.granted || r.engine == t.realm)
	}
	return r.starts() && docker.Means(r.Target, t.Container, m.nameOf(t, r.jobs))
}

func (r *request) starts() bool { return r.Action == docker.Start || r.Action == docker.Restart }

// isOutstanding reports whether the request may have started something that no job has yet.
func (r *request) isOutstanding() bool {
	return r.starts() || r.Action == docker.StartExec || r.Action == docker.Build
}

func (r *request) abandon() {
	if r.isOutstanding() {
		r.doubt(r.lack(), nil)
	}
	r.releaseTasks()
}

// lack says what an outstanding request waits for.
func (r *request) lack() Doubt {
	switch {
	case r.Action == docker.Build:
		return Built
	case r.granted:
		return NotFound
	}
	return Unanswered
}

func (r *request) releaseTasks() {
	for _, t := range r.tasks {
		if t.waiting--; t.waiting == 0 {
			t.dropFinished()
		}
	}
	r.tasks = nil
}

// forgetDocker drops what would go stale while the traffic is not followed.
func (m *Model) forgetDocker() {
	for _, r := range m.docker.requests {
		r.releaseTasks()
	}
	m.docker = dockerState{}
}
