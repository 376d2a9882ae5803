package run

import (
	"context"
	"errors"
	"time"

	"github.com/brood/brood/internal/docker"
	"github.com/brood/brood/internal/leak"
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/build"
	"github.com/brood/brood/internal/track/model"
)

// The agent only observes, so it is the job's client that asks Docker, with its own rights.

// withContainerNames adds what the containers that exist are called. The job may start
// one by its name, and only the request that created it would show the ID.
func withContainerNames(ctx context.Context, spec model.Spec) model.Spec {
	if spec.Containers {
		spec.ContainerNames, _ = docker.Local().Names(ctx) // Without them, such a start gets a warning.
	}
	return spec
}

const inspectPatience = 10 * time.Second

// askEngine completes the report on a closed job with what no process shows.
func askEngine(ctx context.Context, r *report.Report, justClosed bool) {
	ctx, cancel := context.WithTimeout(ctx, inspectPatience)
	defer cancel()
	engine := docker.Local()
	facts := build.EngineFacts{States: map[string]docker.State{}, Failures: map[string]error{}, JustClosed: justClosed, OutOfSight: docker.IsOutOfSight()}
	for _, c := range r.Containers {
		if c.Engine != report.Docker {
			continue
		}
		if state, err := engine.Inspect(ctx, c.ID); err == nil {
			facts.States[c.ID] = state
		} else if !errors.Is(err, docker.ErrUnknown) {
			facts.Failures[c.ID] = err
		}
	}
	build.AddEngineFacts(r, facts)
}

func leakedContainers(r *report.Report) (leaked []leak.JobContainer) {
	for _, c := range r.Containers {
		if c.Leaked {
			leaked = append(leaked, leak.JobContainer{ID: c.ID, Podman: c.Engine == report.Podman, Restarting: c.Restarting, Unconfirmed: c.Unconfirmed})
		}
	}
	return leaked
}
