package run

import (
	"context"

	"github.com/brood/brood/internal/docker"
	"github.com/brood/brood/internal/leak"
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/build"
	"github.com/brood/brood/internal/track/engine"
	"github.com/brood/brood/internal/track/model"
)

// local is the collector that runs in brood's own process.
type local struct {
	engine *engine.Engine
	job    *engine.Job
}

func (r Run) openLocal(source engine.Source) (collector, error) {
	e, err := engine.Start(engine.Options{
		Source: source, Subreaper: true, Containers: r.Spec.Containers, DockerConnects: docker.Local().Exists(), Log: r.Log,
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

func (l *local) Look(context.Context) (*report.Report, error) {
	snapshot, err := l.job.Brief()
	if err != nil {
		return nil, err
	}
	return build.Report(snapshot), nil
}

func (l *local) AwaitMemory(ctx context.Context, bytes uint64) (uint64, error) {
	return l.job.AwaitMemory(ctx, bytes)
}

func (l *local) Survivors(_ context.Context, keep []string) ([]model.Survivor, error) {
	return l.job.Survivors(keep)
}

func (l *local) Sync(context.Context) error { return l.job.Sync() }

func (l *local) Finish(_, grace context.Context, keep []string) (closed, error) {
	if err := l.job.Settle(grace, keep); err != nil {
		return closed{}, err
	}
	snapshot, err := l.job.Close(keep)
	if err != nil {
		return closed{}, err
	}
	makeRoomForReport(len(snapshot.Processes))
	facts := leak.JobOf(snapshot)
	return closed{
		report:    build.Report(snapshot),
		facts:     func() (leak.Job, error) { return facts, nil },
		survivors: func(context.Context) ([]model.Survivor, error) { return l.job.Survivors(keep) },
	}, nil
}

func (l *local) Close() error { return l.engine.Close() }
