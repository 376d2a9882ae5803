package agent

import (
	"context"
	"sync"

	"github.com/brood/brood/internal/agentapi"
)

// party is who has limits of their own: a user of the host, or a container with all its users and namespaces.
type party struct {
	uid uint32
	// container is the inode of its PID namespace. The kernel soon uses one again, which keeps the accounts few.
	container uint64
	// refused stands for all callers that could not be told apart.
	refused bool
}

// account holds what a party has in use. Each channel is a semaphore.
type account struct {
	connections, streams, heavy chan struct{}
}

type accounts struct {
	limits jobLimits
	// ofContainers is a semaphore for the connections of all containers.
	ofContainers chan struct{}

	mu      sync.Mutex
	byParty map[party]*account
}

func (a *accounts) of(p party) *account {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.byParty == nil {
		a.byParty = map[party]*account{}
	}
	if a.byParty[p] == nil {
		a.byParty[p] = &account{
			connections: make(chan struct{}, maxConnections+a.limits.each),
			streams:     make(chan struct{}, maxStreams),
			heavy:       make(chan struct{}, maxHeavyTasks),
		}
	}
	return a.byParty[p]
}

// connect takes one of a party's connections.
func (a *accounts) connect(p party) (release func(), refusal *agentapi.Error) {
	own := a.of(p).connections
	switch {
	case !tryAcquire(own):
		return nil, refuse(agentapi.TooMany, "too many connections to the agent: a user or a container may have %d; close some", cap(own))
	case p.container == 0:
		return func() { <-own }, nil
	case !tryAcquire(a.ofContainers):
		<-own
		return nil, refuse(agentapi.TooMany, "too many connections to the agent: all containers together may have %d; try again later", cap(a.ofContainers))
	}
	return func() { <-own; <-a.ofContainers }, nil
}

func tryAcquire(semaphore chan struct{}) bool {
	select {
	case semaphore <- struct{}{}:
		return true
	default:
		return false
	}
}

// withHeavyTurn runs work that takes much memory, once the party has a turn free.
func (a *agent) withHeavyTurn(ctx context.Context, p party, work func() error) error {
	turns := a.accounts.of(p).heavy
	select {
	case turns <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	defer func() {
		<-turns
		a.tidy.Reset(tidyDelay)
	}()
	return work()
}
