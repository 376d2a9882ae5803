package run

import (
	"context"
	"errors"
	"time"

	"github.com/brood/brood/internal/docker"
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/build"
	"github.com/brood/brood/internal/track/model"
)

// The agent only observes. Docker is queried here, in the job's client, with that client's own permissions.

// withContainerNames adds the names of the existing containers. The job may start one by name, and such a request
// does not show the container's ID.
func withContainerNames(ctx context.Context, spec model.Spec) model.Spec {
	if spec.Containers {
		spec.ContainerNames, _ = docker.Local().Names(ctx) // Without them, such a start gets a warning.
	}
	return spec
}

const inspectTimeout = 10 * time.Second

// addDockerFacts completes the report on a closed job with what only Docker knows, such as restart counts.
func addDockerFacts(ctx context.Context, r *report.Report, justClosed bool) {
	ctx, cancel := context.WithTimeout(ctx, inspectTimeout)
	defer cancel()
	engine := docker.Local()
	facts := build.DockerFacts{
		States: map[string]docker.State{}, Failures: map[string]error{},
		JustClosed: justClosed, OutOfSight: docker.IsUntrackableHost(),
	}
	for _, c := range r.Containers {
		if c.Engine != report.Docker {
			continue
		}
		if state, err := engine.Inspect(ctx, c.ID); err == nil {
			facts.States[c.ID] = state
		} else if !errors.Is(err, docker.ErrNoSuchContainer) {
			facts.Failures[c.ID] = err
		}
	}
	build.AddDockerFacts(r, facts)
}
