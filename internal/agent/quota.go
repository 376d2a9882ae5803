package agent

import (
	"context"
	"sync"

	"github.com/brood/brood/internal/agentapi"
)

// tenant is the unit that limits apply to: a user of the host, or a container with all its users and namespaces.
type tenant struct {
	uid uint32
	// container is the inode of the container's PID namespace, or 0 on the host. The kernel
	// soon reuses these inodes, so the quotas of old containers do not pile up.
	container uint64
	// unidentified is set for the one tenant that all refused peers share.
	unidentified bool
}

// quota counts what a tenant is using. Each channel is a semaphore.
type quota struct {
	connections, streams, heavyTasks chan struct{}
}

type quotas struct {
	connectionsPerTenant int
	// containerConnections is a semaphore that all containers share.
	containerConnections chan struct{}

	mu       sync.Mutex
	byTenant map[tenant]*quota
}

func (q *quotas) of(t tenant) *quota {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.byTenant == nil {
		q.byTenant = map[tenant]*quota{}
	}
	if q.byTenant[t] == nil {
		q.byTenant[t] = &quota{
			connections: make(chan struct{}, q.connectionsPerTenant),
			streams:     make(chan struct{}, maxStreams),
			heavyTasks:  make(chan struct{}, maxHeavyTasks),
		}
	}
	return q.byTenant[t]
}

// acquireConnection counts a new connection against the tenant's limits, or refuses it.
func (q *quotas) acquireConnection(t tenant) (release func(), refusal *agentapi.Error) {
	const tooMany = "too many connections to the agent: "
	own := q.of(t).connections
	shared := q.containerConnections
	switch {
	case !trySend(own):
		return nil, refuse(agentapi.TooMany, tooMany+"a user or a container may have %d; close some", cap(own))
	case t.container == 0:
		return func() { <-own }, nil
	case !trySend(shared):
		<-own
		return nil, refuse(agentapi.TooMany, tooMany+"all containers together may have %d; try again later", cap(shared))
	}
	return func() { <-own; <-shared }, nil
}

// trySend sends on c unless that would block, and reports whether it did.
func trySend(c chan struct{}) bool {
	select {
	case c <- struct{}{}:
		return true
	default:
		return false
	}
}

// runHeavy runs a task that needs much memory. It first waits until the tenant has fewer than maxHeavyTasks.
func (a *agent) runHeavy(ctx context.Context, t tenant, task func() error) error {
	running := a.quotas.of(t).heavyTasks
	select {
	case running <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	defer func() {
		<-running
		a.freeMemoryTimer.Reset(freeMemoryDelay)
	}()
	return task()
}
