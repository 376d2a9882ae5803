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
)

// remote is the collector in an agent. It keeps what brood sees for itself, the
// root and its end, so that there is a report whatever becomes of the agent.
type remote struct {
	client *agentapi.Client
	log    zerolog.Logger

	job       agentapi.Job
	startedAt time.Time
	rootPID   int
	command   build.Command
	// lastLook is a copy, which nothing changes.
	lastLook atomic.Pointer[report.Report]
	// lost is why the agent is not asked again.
	lost error
}

func (r *remote) Launch(ctx context.Context, spec model.Spec, start func() (int, error)) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	thread, err := process.CurrentThread()
	if err != nil {
		return err
	}
	request := startRequest(spec)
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

func startRequest(spec model.Spec) agentapi.StartRequest {
	return agentapi.StartRequest{
		MaxProcesses: spec.MaxProcesses, FullArgv: spec.FullArgv, Containers: spec.Containers, ContainerNames: spec.ContainerNames, CI: currentCI(),
	}
}

func (r *remote) Look(ctx context.Context) (*report.Report, error) {
	look, err := r.client.Brief(ctx, r.job.Name())
	if err == nil && look.Job.Open {
		kept := *look
		kept.Processes = slices.Clone(look.Processes)
		r.lastLook.Store(&kept)
	}
	return look, err
}

func (r *remote) AwaitMemory(ctx context.Context, bytes uint64) (uint64, error) {
	return r.client.AwaitMemory(ctx, r.job.Name(), bytes)
}

func (r *remote) Survivors(ctx context.Context, keep []string) ([]model.Survivor, error) {
	return survivorsOnAgent(ctx, r.client, r.job.Name(), keep)
}

// Sync notes how the root ended, which a shell's status cannot tell.
func (r *remote) Sync(context.Context) error {
	pid, status, err := child.Wait(r.rootPID, unix.WNOWAIT|unix.WNOHANG)
	if r.command.Duration = time.Since(r.startedAt); pid != 0 {
		r.command.Status = &status
	}
	return err
}

func (r *remote) Finish(ctx, grace context.Context, keep []string) (closed, error) {
	stopped, err := r.stop(ctx, grace, keep)
	if r.lost = err; err != nil {
		reason := "the agent was lost before it reported on the job: " + err.Error()
		if look := r.lastLook.Load(); look != nil {
			stopped.Report = build.FromLastLook(look, reason)
		} else {
			stopped.Report = build.Placeholder(r.job.ID, r.startedAt, nil, reason)
		}
	}
	if stopped.NotStored != "" {
		r.log.Warn().Msg(stopped.NotStored)
	}
	build.AddCommand(stopped.Report, r.command)
	job := closedOnAgent(stopped.Report, r.client, r.job.Name(), keep)
	if r.lost != nil {
		job.survivors = func(context.Context) ([]model.Survivor, error) { return nil, r.lost }
	}
	return job, nil
}

func (r *remote) stop(ctx, grace context.Context, keep []string) (agentapi.Stopped, error) {
	// The wait is a request of its own, which a signal may cut short.
	wait := agentapi.MaxGrace
	if deadline, ok := grace.Deadline(); ok {
		wait = min(max(time.Until(deadline), 0), wait)
	}
	err := r.client.Settle(grace, r.job.Name(), agentapi.StopRequest{Grace: report.MillisOf(wait), Keep: keep})
	if err != nil && grace.Err() == nil {
		return agentapi.Stopped{}, err
	}
	return r.client.Stop(ctx, r.job.Name(), agentapi.StopRequest{Keep: keep})
}

func (*remote) Close() error { return nil }
