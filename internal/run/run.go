// Package run runs or adopts one job, from its start to its report.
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

// Run is a command to track, and what to do when it has ended.
type Run struct {
	Command []string
	Spec    model.Spec
	Source  Source
	// Socket is the agent's, if not the usual one. Sudo asks for a private agent instead.
	Socket string
	Sudo   bool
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
	// Status is the command's, as a shell would give it.
	Status int
	// StoppedBy is empty for a job that ran to its end.
	StoppedBy  report.StopCause
	GateFailed bool
	// CtrlC says that the terminal's SIGINT ended the command, or the wait for the rest of the job.
	CtrlC bool
}

// collector tracks one job, in this process or in an agent.
type collector interface {
	// Launch opens the job and calls start on a locked thread. The first child of
	// that thread is the root. After an error of start's, it may be called again.
	Launch(ctx context.Context, spec model.Spec, start func() (pid int, err error)) error
	// Look returns a report on the open job that costs little, however large the job.
	Look(ctx context.Context) (*report.Report, error)
	// AwaitMemory returns the job's memory once that is at least so many bytes.
	AwaitMemory(ctx context.Context, bytes uint64) (uint64, error)
	// Survivors returns the members that run now, also after Finish.
	Survivors(ctx context.Context, keep []string) ([]model.Survivor, error)
	// Sync is called when the root has ended, before it is collected.
	Sync(ctx context.Context) error
	// Finish waits for the rest of the job until grace ends, and closes it.
	Finish(ctx, grace context.Context, keep []string) (closed, error)
	Close() error
}

// Do runs the command to its end, or until a guard ends it. If the command could
// not be started, the error is a *StartError. Once it has started, nothing that
// fails in brood touches it, and the result is valid beside any error.
func (r Run) Do(ctx context.Context) (Result, error) {
	relay.SurviveBrokenPipes()
	path, err := findProgram(r.Command[0])
	if err != nil {
		return Result{}, err
	}
	limit := cgroup.MemoryLimit(ownPID())
	keepHeapSmall(limit != nil)
	c, err := r.openCollector(ctx)
	if err != nil {
		return Result{}, err
	}
	defer func() {
		if err := c.Close(); err != nil {
			r.Log.Debug().Err(err).Msg("close the collector")
		}
	}()
	r.Spec = withContainerNames(ctx, r.Spec)
	j := r.prepare(c, limit)
	thresholds, err := r.Guards.thresholds(j.surroundings.Room)
	if err != nil {
		return Result{}, err
	}

	if thresholds.stop != never {
		j.growth = measureGrowth()
	}

	signals := relay.Catch()
	defer signals.Release()
	ReserveThreads()
	if err := nameSignThread(); err != nil {
		r.Log.Debug().Err(err).Msg("name a thread for the adapters")
	}
	if j.command, err = launch(ctx, c, r.Spec, path, r.Command); err != nil {
		return Result{}, err
	}
	j.startedAt, j.commandEnded = time.Now(), j.command.ended()
	DieLast()
	paceGC(r.Spec)

	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	over := make(chan struct{})
	go func() {
		defer close(over)
		j.guard(ctx, thresholds)
	}()
	signals.ForwardUntil(j.command.pid, over, func(sig syscall.Signal) { j.onSignal(ctx, sig) })
	return j.conclude(ctx, signals)
}

// conclude closes the job and publishes it, while signals still cannot end brood.
func (j *running) conclude(ctx context.Context, signals *relay.Relay) (result Result, err error) {
	status, err := j.collect(ctx)
	if err != nil {
		return result, err
	}
	if status != nil {
		result.Status = child.ShellStatus(*status)
		if sig, caught := signals.TakeStop(result.Status); caught {
			j.onSignal(ctx, sig)
		}
	}
	result.StoppedBy = j.stoppedBy()
	hadCtrlC := relay.HadCtrlC()

	asked, ask := context.WithCancel(ctx)
	defer ask()
	go signals.OnStop(ctx, result.StoppedBy != "" || result.Status > 128, func() {
		j.beginCancellation(ctx)
		ask()
	})
	grace, cancel := context.WithTimeout(asked, j.grace())
	defer cancel()
	job, err := j.collector.Finish(ctx, grace, j.Keep)
	if err != nil {
		return result, fmt.Errorf("make the report: %w", err)
	}
	if status != nil {
		build.SetStatus(job.report, result.Status)
	}
	askEngine(ctx, job.report, true)
	j.addSurroundings(job.report)
	build.AddHandles(job.report, j.pipes)
	j.addStop(job.report)
	result.GateFailed, err = j.publish(ctx, job)
	err = errors.Join(err, j.print(asked, job.report))
	result.CtrlC = relay.HadCtrlC() && (!hadCtrlC || status != nil && status.Signal() == syscall.SIGINT)
	return result, err
}

// collect returns nil for a command that a guard could not end.
func (j *running) collect(ctx context.Context) (*syscall.WaitStatus, error) {
	select {
	case <-j.commandEnded:
	case <-time.After(time.Second): // A guard sees the end a moment before the command can be collected.
		return nil, nil
	}
	syncErr := j.collector.Sync(ctx)
	status, err := j.command.collect()
	if err != nil {
		return nil, errors.Join(err, syncErr)
	}
	return &status, nil
}
