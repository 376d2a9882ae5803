package job

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"time"

	"github.com/rs/zerolog"
	"golang.org/x/sys/unix"

	"github.com/brood/brood/internal/agentapi"
	"github.com/brood/brood/internal/child"
	"github.com/brood/brood/internal/engine"
	"github.com/brood/brood/internal/model"
	"github.com/brood/brood/internal/report"
)

// remote is the collector in an agent. It keeps what brood sees for itself, the
// root and its end, so that there is a report whatever becomes of the agent.
type remote struct {
	client *agentapi.Client
	log    zerolog.Logger

	job       agentapi.Job
	startedAt time.Time
	rootPID   int
	root      *report.Process
	// lost is why the agent is not asked again.
	lost error
}

func (r *remote) Launch(ctx context.Context, spec model.Spec, start func() (int, error)) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	thread, err := engine.CurrentThread()
	if err != nil {
		return err
	}
	r.job, err = r.client.Start(ctx, agentapi.StartRequest{Thread: thread, MaxProcesses: spec.MaxProcesses, FullArgv: spec.FullArgv, CI: currentCI()})
	if err != nil {
		return fmt.Errorf("open the job: %w", err)
	}
	r.startedAt = time.Now()
	if r.rootPID, err = start(); err != nil {
		if err := r.client.Discard(ctx, r.job.Name()); err != nil {
			r.log.Debug().Err(err).Msg("discard the job")
		}
		return err
	}
	r.root, _ = agentapi.StubRoot(r.rootPID) // it cannot be gone, only hidden
	return nil
}

// Sync notes how the root ended, which a shell's status cannot tell.
func (r *remote) Sync(context.Context) error {
	pid, status, err := child.Wait(r.rootPID, unix.WNOWAIT|unix.WNOHANG)
	if pid == 0 || r.root == nil {
		return err
	}
	r.root.Exit = &report.Exit{At: new(report.MillisOf(time.Since(r.startedAt)))}
	if status.Exited() {
		r.root.Exit.Code = new(status.ExitStatus())
	} else {
		r.root.Exit.Signal = new(int(status.Signal()))
	}
	return nil
}

func (r *remote) Finish(ctx, grace context.Context, keep []string) (*report.Report, error) {
	stopped, err := r.stop(ctx, grace, keep)
	if r.lost = err; err != nil {
		stopped.Report = agentapi.Stub(r.job.ID, r.startedAt, nil, "the agent was lost before it reported on the job: "+err.Error())
	}
	if stopped.NotStored != "" {
		r.log.Warn().Msg(stopped.NotStored)
	}
	if lacksRootsEnd(stopped.Report) {
		r.addRoot(stopped.Report)
	}
	return stopped.Report, nil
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

func rootIn(rep *report.Report) *report.Process {
	if i := slices.IndexFunc(rep.Processes, func(p report.Process) bool { return p.ID == rep.Job.Root }); i >= 0 {
		return &rep.Processes[i]
	}
	return nil
}

func lacksRootsEnd(rep *report.Report) bool {
	root := rootIn(rep)
	return root == nil || root.Exit == nil || root.Exit.Code == nil && root.Exit.Signal == nil
}

// addRoot completes a report that was closed before the command ended.
func (r *remote) addRoot(rep *report.Report) {
	if rep.Evidence.Complete {
		rep.Evidence = report.Evidence{Reasons: []string{"the job was stopped on the agent while its command ran"}}
	}
	if r.root == nil {
		return
	}
	if root := rootIn(rep); root != nil {
		root.Exit, root.Now = r.root.Exit, nil
	} else if len(rep.Processes) == 0 {
		rep.Job.Root, rep.Totals.Processes, rep.Processes = r.root.ID, 1, []report.Process{*r.root}
	}
	rep.Job.Duration = max(rep.Job.Duration, report.MillisOf(time.Since(r.startedAt)))
}

func (r *remote) Survivors(ctx context.Context, keep []string) ([]agentapi.Survivor, error) {
	if r.lost != nil {
		return nil, r.lost
	}
	return r.client.Survivors(ctx, r.job.Name(), keep)
}

func (*remote) Close() error { return nil }
