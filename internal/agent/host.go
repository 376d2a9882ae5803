package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/coreos/go-systemd/v22/daemon"
	"github.com/rs/zerolog"
	"golang.org/x/sys/unix"

	"github.com/brood/brood/internal/agent/metrics"
	"github.com/brood/brood/internal/agent/store"
	"github.com/brood/brood/internal/agentapi"
	"github.com/brood/brood/internal/leak"
	"github.com/brood/brood/internal/linux/capability"
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/track/engine"
	"github.com/brood/brood/internal/track/model"
)

// Options configures the host agent.
type Options struct {
	Socket, StateDir string
	// MetricsAddr is empty for no metrics.
	MetricsAddr string
	Retention   store.Retention
	// MaxJobs limits the open jobs of each user or container, and MaxHostJobs those of the whole host.
	MaxJobs, MaxHostJobs int
	// Rules decide which process trees count as leaked.
	Rules leak.Rules
	// ReapEvery is how often leaked trees are ended. If it is 0, they never are.
	ReapEvery time.Duration
	// Export gets the report of each finished job, unless it is nil. It must not block, and is not called after Run.
	Export func(*report.Report)
	Log    zerolog.Logger
}

// exitLatency is how late an exit may reach its stream. A shorter one would wake an idle agent more often.
const exitLatency = time.Second

// Run tracks the whole host and serves its users. It returns nil when ctx ends.
func Run(ctx context.Context, opts Options) error {
	lock, err := lockSocket(opts.Socket)
	if err != nil {
		return fmt.Errorf("listen on %s: %w", opts.Socket, err)
	}
	defer lock.Close()
	jobs, err := store.Open(opts.StateDir, opts.Retention, opts.Log)
	if err != nil {
		return err
	}
	defer jobs.Close()
	a, err := newAgent(ctx, jobs, jobLimits{opts.MaxJobs, cmp.Or(opts.MaxHostJobs, DefaultMaxHostJobs)}, opts.Log)
	if err != nil {
		return err
	}
	defer a.stop()
	a.exportReport = opts.Export
	a.status.Reaping = opts.ReapEvery > 0

	a.engine, err = engine.Start(engine.Options{
		Host: true, Containers: true, DockerConnects: true, Latency: exitLatency, OnExit: a.onExit, Log: opts.Log,
	})
	if err != nil {
		return err
	}
	defer a.engine.Close()
	if err := a.checkCapabilities(); err != nil {
		return err
	}
	if err := a.engine.PrepareDocker(); err != nil {
		a.status.ContainersUnseen = err.Error()
		a.log.Info().Err(err).Msg("containers are not counted")
	}
	lineage := func(context.Context) (*agentapi.Lineage, error) { return a.lineage(viewer{uid: rootUID}) }
	leaks := leak.Options{Rules: opts.Rules, Lineage: lineage}
	if opts.MetricsAddr != "" {
		server, err := metrics.Serve(opts.MetricsAddr, metrics.Sources{
			Counters: a.counters, Engine: a.engine, Store: jobs, Leaks: leaks, OpenJobs: a.countOpen,
		}, opts.Log)
		if err != nil {
			return err
		}
		defer server.Close()
	}
	// The socket is created last, so that every process that can see it is already tracked.
	listener, err := listen(opts.Socket)
	if err != nil {
		return err
	}

	a.every(min(max(opts.Retention.Age/4, time.Second), time.Hour), a.expire)
	if a.status.Reaping {
		a.every(opts.ReapEvery, (&reaper{agent: a, leaks: leaks}).sweep)
	}
	a.notifySystemd()
	a.freeMemoryTimer.Reset(0)
	a.log.Info().Str("socket", opts.Socket).Str("version", a.status.Brood).Bool("reap", a.status.Reaping).Msg("ready")
	defer a.log.Info().Msg("stopped")
	return a.serve(listener)
}

func (a *agent) onExit(p model.Process, jobs []model.Membership) {
	a.counters.Exit(&p)
	for range a.exits.publish(&p, jobs) {
		a.counters.DroppedReader() // It is counted here because its handler may be blocked for ever.
	}
}

// notifySystemd reports that the agent is ready, feeds the watchdog, and later reports the stop.
func (a *agent) notifySystemd() {
	notify := func(state string) {
		if _, err := daemon.SdNotify(false, state); err != nil {
			a.log.Warn().Err(err).Msg("notify systemd")
		}
	}
	notify(daemon.SdNotifyReady)
	context.AfterFunc(a.ctx, func() { notify(daemon.SdNotifyStopping) })
	if limit, _ := daemon.SdWatchdogEnabled(false); limit > 0 {
		a.every(limit/3, func() {
			// The query blocks if the engine is stuck, and systemd then restarts the agent.
			if _, err := a.engine.Lost(); err == nil && a.engine.Err() == nil {
				notify(daemon.SdNotifyWatchdog)
			}
		})
	}
}

func (a *agent) checkCapabilities() error {
	set, err := capability.Effective()
	if err != nil {
		return err
	}
	if a.status.Reaping && !set.Has(unix.CAP_KILL) {
		return errors.New("--reap needs CAP_KILL to end other users' processes; grant it, as deploy/brood-reap.conf does")
	}
	if !set.Has(unix.CAP_SYS_PTRACE) || !set.Has(unix.CAP_DAC_READ_SEARCH) {
		a.log.Warn().Msg("without CAP_SYS_PTRACE and CAP_DAC_READ_SEARCH, " +
			"other users' leaks cannot be judged, and containers may be refused")
	}
	return nil
}
