package run

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"
	"golang.org/x/sys/unix"

	"github.com/brood/brood/internal/agentapi"
	"github.com/brood/brood/internal/linux/child"
	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/build"
	"github.com/brood/brood/internal/track/model"
	"github.com/brood/brood/procfs"
)

// remote is the collector that runs in an agent. It also records the command's start and exit itself, so that there
// is a report even if the agent is lost.
type remote struct {
	client   *agentapi.Client
	log      zerolog.Logger
	identity report.Identity

	job       agentapi.Job
	startedAt time.Time
	rootPID   int
	command   build.Command
	// lastSnapshot is a private copy that is never modified.
	lastSnapshot atomic.Pointer[report.Report]
	// settleErr is the error with which Settle lost the agent.
	settleErr error
	// lost is the error with which Finish lost the agent. The agent is not asked again after that.
	lost error
}

func (r *remote) Launch(ctx context.Context, spec model.Spec, start func() (int, error)) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	thread, err := process.CurrentThread()
	if err != nil {
		return err
	}
	request := startRequest(spec, r.identity)
	request.Thread = thread
	if r.job, err = r.client.Start(ctx, request); err != nil {
		return fmt.Errorf("open the job: %w", err)
	}
	r.startedAt = time.Now()
	if r.rootPID, err = start(); err != nil {
		if err := r.client.Discard(ctx, r.job.Name()); err != nil {
			r.log.Debug().Err(err).Msg("discard the job")
		}
		return err
	}
	r.command.Root = build.ReadRoot(r.rootPID)
	return nil
}

func (r *remote) Adopt(ctx context.Context, spec model.Spec, root procfs.Member) (err error) {
	request := startRequest(spec, r.identity)
	request.Root = &agentapi.Root{PID: root.PID, StartTicks: root.StartTicks}
	if r.job, err = r.client.Start(ctx, request); err != nil {
		return fmt.Errorf("open the job: %w", err)
	}
	r.startedAt = time.Now()
	return nil
}

func startRequest(spec model.Spec, identity report.Identity) agentapi.StartRequest {
	return agentapi.StartRequest{
		MaxProcesses: spec.MaxProcesses, FullArgv: spec.FullArgv, Steps: spec.Steps, Identity: identity,
		Containers: spec.Containers, Engine: spec.Engine,
	}
}

func (r *remote) Snapshot(ctx context.Context) (*report.Report, error) {
	snapshot, err := r.client.ShowBrief(ctx, r.job.Name())
	if err == nil && snapshot.Job.Open {
		kept := *snapshot
		kept.Processes = slices.Clone(snapshot.Processes)
		r.lastSnapshot.Store(&kept)
	}
	return snapshot, err
}

func (r *remote) Look(ctx context.Context, watch time.Duration) (*report.Report, error) {
	return r.client.Look(ctx, r.job.Name(), watch)
}

func (r *remote) AwaitMemory(ctx context.Context, bytes uint64) (uint64, error) {
	return r.client.AwaitMemory(ctx, r.job.Name(), bytes)
}

func (r *remote) ConfirmMemory(ctx context.Context, enough uint64) (uint64, error) {
	return r.client.ConfirmMemory(ctx, r.job.Name(), enough)
}

func (r *remote) Survivors(ctx context.Context, keep []string) ([]agentapi.Survivor, error) {
	if r.lost != nil {
		return nil, r.lost
	}
	return listSurvivors(ctx, r.client, r.job.Name(), keep)
}

// listSurvivors never returns part of a list, in which the reasons to spare a process could be missing.
func listSurvivors(
	ctx context.Context, c *agentapi.Client, job agentapi.Name, keep []string,
) ([]agentapi.Survivor, error) {
	list, err := c.Survivors(ctx, job, keep)
	if err != nil {
		return nil, err
	}
	return list.Survivors, nil
}

// Sync records the command's wait status, for a report that the agent cannot complete. A shell's status would not
// do, because it does not distinguish a signal from an exit code.
func (r *remote) Sync(context.Context) error {
	pid, status, err := child.Wait(r.rootPID, unix.WNOWAIT|unix.WNOHANG)
	r.command.Duration = time.Since(r.startedAt)
	if pid != 0 {
		r.command.Status = &status
	}
	return err
}

func (r *remote) Settle(grace context.Context, keep []string) {
	wait := agentapi.MaxGrace
	if deadline, ok := grace.Deadline(); ok {
		wait = min(max(time.Until(deadline), 0), wait)
	}
	err := r.client.Settle(grace, r.job.Name(), agentapi.StopRequest{Grace: report.MillisOf(wait), Keep: keep})
	if grace.Err() == nil {
		r.settleErr = err
	}
}

func (r *remote) Finish(ctx context.Context, keep []string) (*report.Report, error) {
	var stopped agentapi.Stopped
	err := r.settleErr
	if err == nil {
		stopped, err = r.client.Stop(ctx, r.job.Name(), agentapi.StopRequest{Keep: keep})
	}
	if err != nil {
		r.lost = err
		reason := "the agent was lost before it reported on the job: " + err.Error()
		if snapshot := r.lastSnapshot.Load(); snapshot != nil {
			stopped.Report = build.FromLastSnapshot(snapshot, reason)
		} else {
			stopped.Report = build.Placeholder(r.job.ID, r.startedAt, nil, reason)
		}
	}
	if stopped.NotStored != "" {
		r.log.Warn().Msg(stopped.NotStored)
	}
	if r.rootPID != 0 { // An adopted root outlives its job.
		build.AddCommand(stopped.Report, r.command)
	}
	return stopped.Report, nil
}

func (*remote) Close() error { return nil }
