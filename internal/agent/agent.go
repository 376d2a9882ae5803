// Package agent is the privileged collector that serves unprivileged jobs: HTTP
// and JSON on a Unix socket. It trusts no client, and does nothing for one but
// observe.
package agent

import (
	"context"
	"errors"
	"fmt"
	"net"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"github.com/brood/brood/internal/agent/metrics"
	"github.com/brood/brood/internal/agent/store"
	"github.com/brood/brood/internal/agentapi"
	"github.com/brood/brood/internal/linux/host"
	"github.com/brood/brood/internal/track/engine"
	"github.com/brood/brood/internal/version"
)

// agent is what the host agent and a private one have in common.
type agent struct {
	engine *engine.Engine
	store  *store.Store
	tally  *metrics.Tally
	log    zerolog.Logger
	status agentapi.Status
	limits jobLimits
	bootID string
	// client is the one process that a private agent serves, and 0 on a host.
	client int

	// ctx ends when the agent stops, and tasks are what it then waits for.
	ctx   context.Context
	stop  context.CancelFunc
	tasks sync.WaitGroup

	accounts accounts
	exits    exitStreams
	tidy     *time.Timer

	mu   sync.Mutex
	open map[store.Key]*job
	// leaky holds the finished jobs that left processes behind.
	leaky map[store.Key]*engine.Job
}

func newAgent(ctx context.Context, jobs *store.Store, limits jobLimits, log zerolog.Logger) (*agent, error) {
	self, err := ownPID()
	if err != nil {
		return nil, err
	}
	a := &agent{
		store: jobs, tally: metrics.NewTally(), log: log, limits: limits, bootID: host.Describe().BootID,
		accounts: accounts{limits: limits, ofContainers: make(chan struct{}, maxContainerConnections+limits.ofContainers())},
		status:   agentapi.Status{API: agentapi.Version, Brood: version.String(), PID: self, StartedAt: time.Now().UTC()},
		open:     map[store.Key]*job{}, leaky: map[store.Key]*engine.Job{},
	}
	a.tidy = time.AfterFunc(tidyDelay, returnMemory)
	a.ctx, a.stop = context.WithCancel(ctx)
	return a, nil
}

// shutdownPatience is how long answers that are under way may take at the end.
const shutdownPatience = 3 * time.Second

// serve answers until the agent is stopped or breaks down. It then closes the
// open jobs, with what is known of them.
func (a *agent) serve(listener *net.UnixListener) (err error) {
	server := a.newServer()
	broken := make(chan error, 1)
	go func() { broken <- server.Serve(&limitingListener{listener, &a.accounts, a.tally}) }()

	select {
	case <-a.ctx.Done():
	case <-a.engine.Failed():
		err = fmt.Errorf("tracking has stopped: %w", a.engine.Err())
	case err = <-broken:
		err = fmt.Errorf("accept connections: %w", err)
	}
	a.mu.Lock() // no job opens from here on
	a.stop()
	a.mu.Unlock()
	defer a.tasks.Wait() // after the connections are gone, so that no slow client holds one up

	patience, cancel := context.WithTimeout(context.Background(), shutdownPatience)
	defer cancel()
	if errors.Is(server.Shutdown(patience), context.DeadlineExceeded) {
		_ = server.Close()
	}
	return err
}

// every calls work at each interval until the agent stops.
func (a *agent) every(interval time.Duration, work func()) {
	a.tasks.Go(func() {
		ticker := time.NewTicker(interval)
		defer ticker.Stop()
		for {
			select {
			case <-a.ctx.Done():
				return
			case <-ticker.C:
				work()
			}
		}
	})
}
