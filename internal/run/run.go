package run

import (
	"context"
	"errors"
	"fmt"
	"syscall"
	"time"

	"github.com/rs/zerolog"

	"github.com/brood/brood/internal/linux/cgroup"
	"github.com/brood/brood/internal/linux/child"
	"github.com/brood/brood/internal/reap"
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/build"
	"github.com/brood/brood/internal/run/relay"
	"github.com/brood/brood/internal/track/model"
)

// Options says how to track a command, and what to do when it has exited.
type Options struct {
	Spec   model.Spec
	Source Source
	// Socket is the path of the agent's socket, or empty for the default.
	Socket string
	// Sudo starts a private agent instead of using the host's.
	Sudo bool
	// Grace is how long the rest of the job may outlive the command.
	Grace   time.Duration
	Keep    []string
	Cleanup reap.Cleanup
	Guards  Guards
	Outputs Outputs
	Log     zerolog.Logger
}

// Result is how a job ended.
type Result struct {
	// Status is the command's exit status, as a shell would report it.
	Status int
	// StoppedBy is empty for a job that ran to its end.
	StoppedBy  report.StopCause
	GateFailed bool
	// CtrlC is set if the terminal's SIGINT ended the command, or ended the grace period.
	CtrlC bool
}

// Command runs a command until it exits, or until a guard terminates it. If the command could not be started, the
// error is a *StartError. Once it has started, no failure in brood affects it, and the result is valid even
// together with an error.
func Command(ctx context.Context, argv []string, opts Options) (Result, error) {
	relay.SurviveBrokenPipes()
	path, err := findProgram(argv[0])
	if err != nil {
		return Result{}, err
	}
	limit := cgroup.MemoryLimit(ownPID())
	tuneGCForStartup(limit != nil)
	c, err := opts.openCollector(ctx)
	if err != nil {
		return Result{}, err
	}
	defer func() {
		if err := c.Close(); err != nil {
			opts.Log.Debug().Err(err).Msg("close the collector")
		}
	}()
	opts.Spec = withContainerNames(ctx, opts.Spec)
	j := newJob(opts, c, limit)
	thresholds, err := opts.Guards.thresholds(j.environment.Room)
	if err != nil {
		return Result{}, err
	}

	signals := relay.Catch()
	defer signals.Release()
	ReserveThreads()
	if err := nameSignatureThread(); err != nil {
		opts.Log.Debug().Err(err).Msg("name a thread for the adapters")
	}
	if j.command, err = launch(ctx, c, opts.Spec, path, argv); err != nil {
		return Result{}, err
	}
	j.startedAt = time.Now()
	j.commandExited = j.command.watchExit()
	LowerOOMScore()
	tuneGCForTracking(opts.Spec)

	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	done := make(chan struct{})
	go func() {
		defer close(done)
		j.guard(ctx, thresholds)
	}()
	signals.ForwardUntil(j.command.pid, done, func(sig syscall.Signal) { j.onSignal(ctx, sig) })
	return j.finish(ctx, signals)
}

// finish closes the job and writes its report. Signals are still caught meanwhile, so that they cannot end brood.
func (j *job) finish(ctx context.Context, signals *relay.Relay) (result Result, err error) {
	status, err := j.waitForCommand(ctx)
	if err != nil {
		return result, err
	}
	if status != nil {
		result.Status = child.ShellStatus(*status)
		if sig, caught := signals.PendingStop(result.Status); caught {
			j.onSignal(ctx, sig)
		}
	}
	result.StoppedBy = j.stoppedBy()
	hadCtrlC := relay.HadCtrlC()

	// interruptible is cancelled by a further signal that asks brood to stop.
	interruptible, interrupt := context.WithCancel(ctx)
	defer interrupt()
	go signals.OnStop(ctx, result.StoppedBy != "" || result.Status > 128, func() {
		j.beginCancellation(ctx)
		interrupt()
	})
	grace, cancel := context.WithTimeout(interruptible, j.grace())
	defer cancel()
	r, err := j.collector.Finish(ctx, grace, j.Keep)
	if err != nil {
		return result, fmt.Errorf("make the report: %w", err)
	}
	if status != nil {
		build.SetStatus(r, result.Status)
	}
	if j.syncErr != nil {
		build.AddSyncFailure(r, j.syncErr)
	}
	addDockerFacts(ctx, r, true)
	j.addEnvironment(r)
	build.AddHandles(r, j.pipes)
	j.addStop(r)
	result.GateFailed, err = j.cleanUpAndSave(ctx, r)
	err = errors.Join(err, j.writeStreams(interruptible, r))
	result.CtrlC = relay.HadCtrlC() && (!hadCtrlC || status != nil && status.Signal() == syscall.SIGINT)
	return result, err
}

// waitForCommand collects the command's status. It returns nil for a command that a guard could not terminate.
func (j *job) waitForCommand(ctx context.Context) (*syscall.WaitStatus, error) {
	select {
	case <-j.commandExited:
	case <-time.After(time.Second): // A guard sees the exit a moment before the command can be collected.
		return nil, nil
	}
	// A failed Sync is not returned, because an error would turn the command's success into brood's failure.
	j.syncErr = j.collector.Sync(ctx)
	if j.syncErr != nil {
		j.Log.Warn().Err(j.syncErr).Msg("the report may not show how the command exited")
	}
	status, err := j.command.collect()
	return &status, err
}
