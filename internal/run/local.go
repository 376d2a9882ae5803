package run

import (
	"context"
	"time"

	"github.com/brood/brood/internal/agentapi"
	"github.com/brood/brood/internal/docker"
	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/build"
	"github.com/brood/brood/internal/track/engine"
	"github.com/brood/brood/internal/track/model"
	"github.com/brood/brood/procfs"
)

// local is the collector that runs in brood's own process.
type local struct {
	engine *engine.Engine
	job    *engine.Job
}

func (o Options) openLocal(source engine.Source) (collector, error) {
	e, err := engine.Start(engine.Options{
		Source: source, Subreaper: !o.Spec.Steps, Log: o.Log,
		Containers: o.Spec.Containers, DockerConnects: docker.Local().Exists(),
	})
	if err != nil {
		return nil, err
	}
	return &local{engine: e}, nil
}

func (l *local) Launch(_ context.Context, spec model.Spec, start func() (int, error)) (err error) {
	l.job, err = l.engine.Launch(spec, start)
	return err
}

func (l *local) Adopt(_ context.Context, spec model.Spec, root procfs.Member) (err error) {
	l.job, err = l.engine.Adopt(spec, root)
	return err
}

func (l *local) Snapshot(context.Context) (*report.Report, error) {
	snapshot, err := l.job.BriefSnapshot()
	if err != nil {
		return nil, err
	}
	return build.Report(snapshot), nil
}

func (l *local) Look(ctx context.Context, watch time.Duration) (*report.Report, error) {
	look, err := l.job.Look(ctx, engine.LookOptions{Watch: watch, Outputs: outputPipes()})
	if err != nil {
		return nil, err
	}
	return build.ReportWithActivity(look), nil
}

func (l *local) AwaitMemory(ctx context.Context, bytes uint64) (uint64, error) {
	return l.job.AwaitMemory(ctx, bytes)
}

func (l *local) ConfirmMemory(ctx context.Context, enough uint64) (uint64, error) {
	return l.job.ConfirmMemory(ctx, enough)
}

func (l *local) Survivors(_ context.Context, keep []string) ([]agentapi.Survivor, error) {
	found, err := l.job.Survivors(keep)
	return build.Survivors(found, process.Numbering{}), err
}

// Sync gives a polling engine its last chance to read the command's status. BPF reports the exit in any case.
func (l *local) Sync(context.Context) error { return l.job.Sync() }

func (l *local) Settle(grace context.Context, keep []string) {
	_ = l.job.AwaitNoLeaks(grace, keep) // Only a failed engine makes this fail, and then so does closing the job.
}

func (l *local) Finish(ctx context.Context, keep []string) (*report.Report, error) {
	snapshot, err := l.job.Close(keep)
	if err != nil {
		return nil, err
	}
	raiseLimitForReport(len(snapshot.Processes))
	return build.ReportWithActivity(l.job.LookAt(ctx, snapshot, engine.LookOptions{Outputs: outputPipes()})), nil
}

func (l *local) Close() error { return l.engine.Close() }
