package agent

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"sync"
	"time"

	"github.com/brood/brood/internal/agent/metrics"
	"github.com/brood/brood/internal/agentapi"
	"github.com/brood/brood/internal/model"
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

// limitingListener is a listener that knows each peer, and turns away a party with too many
// connections before anything is spent on them.
type limitingListener struct {
	*net.UnixListener
	accounts *accounts
	tally    *metrics.Tally
}

func (g *limitingListener) Accept() (net.Conn, error) {
	for {
		conn, err := g.AcceptUnix()
		if err != nil {
			return nil, err
		}
		if from, err := meet(conn); err == nil {
			release, refusal := g.accounts.connect(from.party)
			if refusal == nil {
				return &peerConn{conn, from, sync.OnceFunc(release)}, nil
			}
			g.turnAway(conn, refusal)
		}
		_ = conn.Close()
	}
}

// turnAway cannot block: a new connection's buffer is empty.
func (g *limitingListener) turnAway(conn net.Conn, refusal *agentapi.Error) {
	g.tally.Refusal(refusal.Code)
	body, _ := json.Marshal(refusal)
	fmt.Fprintf(conn, "HTTP/1.1 429 Too Many Requests\r\nConnection: close\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%s", len(body), body)
}

type peerConn struct {
	*net.UnixConn
	peer    peer
	release func()
}

func (c *peerConn) Close() error {
	c.release()
	return c.UnixConn.Close()
}
