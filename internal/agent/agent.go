package agent

import (
	"context"
	"errors"
	"fmt"
	"net"
	"runtime/debug"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"github.com/brood/brood/internal/agent/metrics"
	"github.com/brood/brood/internal/agent/store"
	"github.com/brood/brood/internal/agentapi"
	"github.com/brood/brood/internal/linux/host"
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/track/engine"
	"github.com/brood/brood/internal/version"
)

// agent is the state of a host agent or a private one.
type agent struct {
	engine   *engine.Engine
	store    *store.Store
	counters *metrics.Counters
	log      zerolog.Logger
	status   agentapi.Status
	limits   jobLimits
	bootID   string
	// onlyPID is the one process that a private agent serves. It is 0 for the host agent.
	onlyPID int
	// exportReport is Options.Export.
	exportReport func(*report.Report)

	// ctx ends when the agent stops. The agent then waits for its tasks.
	ctx   context.Context
	stop  context.CancelFunc
	tasks sync.WaitGroup

	quotas          quotas
	exits           exitStreams
	freeMemoryTimer *time.Timer

	mu   sync.Mutex
	open map[store.Key]*job
	// withSurvivors holds the finished jobs that left processes running.
	withSurvivors map[store.Key]*engine.Job
}

func newAgent(ctx context.Context, jobs *store.Store, limits jobLimits, log zerolog.Logger) (*agent, error) {
	self, err := ownPID()
	if err != nil {
		return nil, err
	}
	a := &agent{
		store: jobs, counters: metrics.NewCounters(), log: log, limits: limits, bootID: host.Describe().BootID,
		open: map[store.Key]*job{}, withSurvivors: map[store.Key]*engine.Job{},
	}
	a.status = agentapi.Status{API: agentapi.Version, Brood: version.String(), PID: self, StartedAt: time.Now().UTC()}
	a.quotas.connectionsPerTenant = maxConnections + limits.perTenant
	a.quotas.containerConnections = make(chan struct{}, maxContainerConnections+limits.allContainers())
	a.freeMemoryTimer = time.AfterFunc(freeMemoryDelay, freeMemory)
	a.ctx, a.stop = context.WithCancel(ctx)
	return a, nil
}

const (
	// freeMemoryDelay is how long after the last heavy task the agent returns its free memory to the system.
	freeMemoryDelay = 500 * time.Millisecond
	// shutdownTimeout is how long a stopping agent waits for the responses that are in progress.
	shutdownTimeout = 3 * time.Second
)

// freeMemory collects garbage twice, because a sync.Pool keeps its contents through one collection.
func freeMemory() {
	debug.FreeOSMemory()
	debug.FreeOSMemory()
}

// serve handles requests until the agent is stopped or fails. It returns once every
// open job has been closed, with a report of what was tracked so far.
func (a *agent) serve(listener *net.UnixListener) (err error) {
	server := a.newServer()
	limited := &limitingListener{UnixListener: listener, quotas: &a.quotas, counters: a.counters}
	serveErr := make(chan error, 1)
	go func() { serveErr <- server.Serve(limited) }()

	select {
	case <-a.ctx.Done():
	case <-a.engine.Failed():
		err = fmt.Errorf("tracking has stopped: %w", a.engine.Err())
	case err = <-serveErr:
		err = fmt.Errorf("accept connections: %w", err)
	}
	a.mu.Lock() // With the lock, admit cannot add a task after the stop.
	a.stop()
	a.mu.Unlock()
	defer a.tasks.Wait() // This runs after the connections are closed, so that a slow client cannot delay a task.

	ctx, cancel := context.WithTimeout(context.Background(), shutdownTimeout)
	defer cancel()
	if errors.Is(server.Shutdown(ctx), context.DeadlineExceeded) {
		_ = server.Close()
	}
	return err
}

// every calls work at each interval until the agent stops.
func (a *agent) every(interval time.Duration, work func()) {
	a.tasks.Go(func() {
		tick := time.Tick(interval)
		for {
			select {
			case <-a.ctx.Done():
				return
			case <-tick:
				work()
			}
		}
	})
}
