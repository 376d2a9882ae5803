package agent

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/brood/brood/internal/agent/metrics"
	"github.com/brood/brood/internal/agentapi"
	"github.com/brood/brood/internal/model"
)

// What one user may take. docs/agent.md lists the same.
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

// account holds what a user has in use. Each channel is a semaphore.
type account struct {
	connections, streams, heavy chan struct{}
}

type accounts struct {
	maxJobs int

	mu    sync.Mutex
	byUID map[uint32]*account
}

func (a *accounts) of(uid uint32) *account {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.byUID == nil {
		a.byUID = map[uint32]*account{}
	}
	if a.byUID[uid] == nil {
		a.byUID[uid] = &account{
			connections: make(chan struct{}, maxConnections+a.maxJobs),
			streams:     make(chan struct{}, maxStreams),
			heavy:       make(chan struct{}, maxHeavyTasks),
		}
	}
	return a.byUID[uid]
}

func tryAcquire(semaphore chan struct{}) bool {
	select {
	case semaphore <- struct{}{}:
		return true
	default:
		return false
	}
}

// withHeavyTurn runs work that takes much memory, once the user has a turn free.
func (a *agent) withHeavyTurn(ctx context.Context, uid uint32, work func() error) error {
	turns := a.accounts.of(uid).heavy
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

// limitingListener is a listener that knows each peer, and turns away a user with too many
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
		if peer, err := agentapi.PeerCredentials(conn); err == nil {
			connections := g.accounts.of(peer.Uid).connections
			if tryAcquire(connections) {
				return &peerConn{conn, *peer, sync.OnceFunc(func() { <-connections })}, nil
			}
			g.turnAway(conn)
		}
		_ = conn.Close()
	}
}

// turnAway cannot block: a new connection's buffer is empty.
func (g *limitingListener) turnAway(conn net.Conn) {
	refusal := refuse(agentapi.TooMany, "too many connections to the agent: a user may have %d; close some", maxConnections+g.accounts.maxJobs)
	g.tally.Refusal(refusal.Code)
	body, _ := json.Marshal(refusal)
	fmt.Fprintf(conn, "HTTP/1.1 429 Too Many Requests\r\nConnection: close\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%s", len(body), body)
}

type peerConn struct {
	*net.UnixConn
	peer    unix.Ucred
	release func()
}

func (c *peerConn) Close() error {
	c.release()
	return c.UnixConn.Close()
}
