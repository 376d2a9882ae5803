package agent

import (
	"cmp"
	"context"
	"errors"
	"runtime/debug"
	"time"

	"github.com/coreos/go-systemd/v22/daemon"
	"github.com/rs/zerolog"
	"golang.org/x/sys/unix"

	"github.com/brood/brood/internal/agent/metrics"
	"github.com/brood/brood/internal/agent/store"
	"github.com/brood/brood/internal/agentapi"
	"github.com/brood/brood/internal/leak"
	"github.com/brood/brood/internal/linux/capability"
	"github.com/brood/brood/internal/track/engine"
	"github.com/brood/brood/internal/track/model"
)

// Options configures the host agent.
type Options struct {
	Socket, StateDir string
	// MetricsAddr is empty for no metrics.
	MetricsAddr string
	Retention   store.Retention
	// MaxJobs is how many open jobs a user or a container may have, and MaxHostJobs all of them together.
	MaxJobs, MaxHostJobs int
	// Rules judge leaks, which are ended at each ReapEvery unless that is 0.
	Rules     leak.Rules
	ReapEvery time.Duration
	Log       zerolog.Logger
}

const (
	// latency is how late an exit may reach its stream. Each wake-up costs an idle agent.
	latency = time.Second
	// tidyDelay is the quiet after which memory goes back to the system.
	tidyDelay = 500 * time.Millisecond
)

// returnMemory collects twice, since pools keep their contents for one round.
func returnMemory() {
	debug.FreeOSMemory()
	debug.FreeOSMemory()
}

// Run follows the whole host and serves its users until ctx ends, which is no error.
func Run(ctx context.Context, opts Options) error {
	socket, err := claimSocket(opts.Socket)
	if err != nil {
		return err
	}
	defer socket.release()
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
	a.status.Reaping = opts.ReapEvery > 0

	if a.engine, err = engine.Start(engine.Options{Host: true, DockerConnects: true, Latency: latency, OnExit: a.onExit, Log: opts.Log}); err != nil {
		return err
	}
	defer a.engine.Close()
	if err := a.checkCapabilities(); err != nil {
		return err
	}
	leaks := leak.Options{Rules: opts.Rules, Lineage: func(context.Context) (*agentapi.Lineage, error) { return a.lineage(viewer{uid: rootUID}) }}
	if opts.MetricsAddr != "" {
		server, err := metrics.Serve(opts.MetricsAddr, metrics.Sources{
			Tally: a.tally, Engine: a.engine, Store: jobs, Leaks: leaks, OpenJobs: a.countOpen,
		}, opts.Log)
		if err != nil {
			return err
		}
		defer server.Close()
	}
	// Last, so that whoever sees the socket is being tracked.
	listener, err := socket.listen()
	if err != nil {
		return err
	}

	a.every(min(max(opts.Retention.Age/4, time.Second), time.Hour), a.expire)
	if a.status.Reaping {
		a.every(opts.ReapEvery, (&reaper{agent: a, leaks: leaks}).sweep)
	}
	a.greetSystemd()
	a.tidy.Reset(0)
	a.log.Info().Str("socket", opts.Socket).Str("version", a.status.Brood).Bool("reap", a.status.Reaping).Msg("ready")
	defer a.log.Info().Msg("stopped")
	return a.serve(listener)
}

func (a *agent) onExit(p model.Process, jobs []model.Membership) {
	a.tally.Exit(&p)
	for range a.exits.publish(&p, jobs) {
		a.tally.DroppedReader() // here, since the reader may never wake
	}
}

func (a *agent) greetSystemd() {
	notify := func(state string) {
		if _, err := daemon.SdNotify(false, state); err != nil {
			a.log.Warn().Err(err).Msg("notify systemd")
		}
	}
	notify(daemon.SdNotifyReady)
	context.AfterFunc(a.ctx, func() { notify(daemon.SdNotifyStopping) })
	if limit, _ := daemon.SdWatchdogEnabled(false); limit > 0 {
		a.every(limit/3, func() {
			// This waits its turn at the engine, so one that is stuck goes unannounced.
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
		a.log.Warn().Msg("without CAP_SYS_PTRACE and CAP_DAC_READ_SEARCH, other users' leaks cannot be judged, and containers may be refused")
	}
	return nil
}
