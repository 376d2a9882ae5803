package run

import (
	"context"
	"errors"
	"fmt"
	"sync"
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
	Spec     model.Spec
	Identity report.Identity
	Source   Source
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
	opts.Outputs.Set.RemoveEarlierReports()
	path, err := findProgram(argv[0])
	if err != nil {
		return Result{}, err
	}
	disableHugePages() // The witnesses inherit this.
	witnesses := opts.startWitnesses()
	closeWitnesses := sync.OnceFunc(witnesses.Close)
	defer closeWitnesses()
	ctx, stopWatching := context.WithCancel(ctx)
	defer stopWatching()
	callerDied := watchCallers(ctx)
	limit := cgroup.MemoryLimit(ownPID())
	tuneGCForStartup(limit != nil)
	// Signals stay caught while the collector closes, so that a late one cannot replace the command's status.
	releaseSignals := func() {}
	defer func() { releaseSignals() }()
	c, err := opts.openCollector(ctx)
	if err != nil {
		return Result{}, err
	}
	defer func() {
		if err := c.Close(); err != nil {
			opts.Log.Debug().Err(err).Msg("close the collector")
		}
	}()
	opts.Spec = withEngine(ctx, opts.Spec)
	j := newJob(opts, c, limit)
	thresholds, err := opts.Guards.thresholds(j.environment.Room)
	if err != nil {
		return Result{}, err
	}

	if err := opts.Outputs.Set.RemoveEarlier(); err != nil {
		opts.Log.Warn().Err(err).Msg("an earlier run's report is still there")
	}
	defer j.openStackFile()()
	signals := relay.Catch()
	releaseSignals = signals.Release
	ReserveThreads()
	if j.command, err = launch(ctx, c, opts.Spec, path, argv); err != nil {
		return Result{}, err
	}
	j.startedAt = time.Now()
	j.commandExited = j.command.watchExit()
	LowerOOMScore()
	tuneGCForTracking(opts.Spec)

	ctx, stopJob := context.WithCancel(ctx)
	defer stopJob() // The checkpoints must end before the collector does.
	j.startGuards(ctx, thresholds)
	go j.onCallerDeath(ctx, callerDied)
	go relay.FollowSuspensions(j.command.pid, j.isEndedByGuard)
	signals.ForwardUntil(relay.Command{
		PID: j.command.pid, ForkedAt: j.command.forkedAt, Witnesses: witnesses,
		OnStop:   func(sig relay.Signal) { j.onSignal(ctx, sig) },
		Received: func(sig syscall.Signal, since time.Time) (bool, bool) { return j.commandReceived(ctx, sig, since) },
	}, either(j.commandExited, j.guardsDone))
	go closeWitnesses()
	return j.finish(ctx, signals)
}

// startWitnesses does without them under a tight limit on processes, which is the job's to use.
func (o Options) startWitnesses() *relay.Witnesses {
	const plenty = 8 * relay.WitnessCount
	if cgroup.AvailableTasks(plenty) < plenty {
		o.Log.Debug().Msg("too few processes are left to start the signal witnesses")
		return new(relay.Witnesses)
	}
	witnesses, err := relay.StartWitnesses()
	if err != nil {
		o.Log.Warn().Err(err).Msg("a signal to the process group may reach the command twice")
	}
	return witnesses
}

// either returns a channel that is closed as soon as one of two is.
func either(a, b <-chan struct{}) <-chan struct{} {
	first := make(chan struct{})
	go func() {
		defer close(first)
		select {
		case <-a:
		case <-b:
		}
	}()
	return first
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
	hadCtrlC := relay.HadCtrlC()
	go signals.Listen(ctx, j.stoppedBy() != "" || result.Status > 128, func(sig relay.Signal) { j.onLateSignal(ctx, sig) })
	j.settle()
	result.StoppedBy = j.stoppedBy()
	r, err := j.collector.Finish(ctx, j.Keep)
	if err != nil {
		return result, fmt.Errorf("make the report: %w", err)
	}
	if status != nil {
		build.SetStatus(r, result.Status)
	}
	if j.syncErr != nil {
		build.AddSyncFailure(r, j.syncErr)
	}
	addDockerFacts(ctx, r, j.closedJob())
	j.addEnvironment(r)
	build.AddHandles(r, j.pipes)
	j.addStop(r)
	result.GateFailed, err = j.cleanUpAndSave(ctx, r)
	err = errors.Join(err, j.writeStreams(j.interrupted, r))
	result.CtrlC = relay.HadCtrlC() && (!hadCtrlC || status != nil && status.Signal() == syscall.SIGINT)
	j.export(r)
	return result, err
}

// settle waits out the grace, during which a guard can still end the job. It returns once no guard can any more.
func (j *job) settle() {
	grace, cancel := context.WithTimeout(j.interrupted, j.grace())
	defer cancel()
	go func() {
		<-j.guardsDone
		cancel()
	}()
	j.collector.Settle(grace, j.Keep)
	j.stopGuards()
	<-j.guardsDone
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
