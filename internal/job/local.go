package job

import (
	"context"

	"github.com/rs/zerolog"

	"github.com/brood/brood/internal/agentapi"
	"github.com/brood/brood/internal/engine"
	"github.com/brood/brood/internal/model"
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/build"
)

// local is the collector that runs in brood's own process.
type local struct {
	engine *engine.Engine
	job    *engine.Job
}

func openLocal(source engine.Source, log zerolog.Logger) (collector, error) {
	e, err := engine.Start(engine.Options{Source: source, Subreaper: true, Log: log})
	if err != nil {
		return nil, err
	}
	return &local{engine: e}, nil
}

func (l *local) Launch(_ context.Context, spec model.Spec, start func() (int, error)) (err error) {
	l.job, err = l.engine.Launch(spec, start)
	return err
}

func (l *local) Sync(context.Context) error { return l.job.Sync() }

func (l *local) Finish(_, grace context.Context, keep []string) (*report.Report, error) {
	if err := l.job.Settle(grace, keep); err != nil {
		return nil, err
	}
	snapshot, err := l.job.Close(keep)
	if err != nil {
		return nil, err
	}
	return build.Report(snapshot), nil
}

func (l *local) Survivors(_ context.Context, keep []string) ([]agentapi.Survivor, error) {
	survivors, err := l.job.Survivors(keep)
	return agentapi.SurvivorsOf(survivors), err
}

func (l *local) Close() error { return l.engine.Close() }
