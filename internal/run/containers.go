package run

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/brood/brood/internal/agentapi"
	"github.com/brood/brood/internal/docker"
	"github.com/brood/brood/internal/reap"
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/build"
	"github.com/brood/brood/internal/track/model"
)

// Docker is asked here, in the job's client, with that client's own permissions. It is asked only about containers
// that the job has used, so a job without any neither wakes it nor waits for it.

// withEngine adds where the job's environment has Docker's engine.
func withEngine(ctx context.Context, spec model.Spec) model.Spec {
	spec.Engine = docker.FindEndpoint(ctx)
	return spec
}

// closedJob is what addDockerFacts needs to know of a job, beyond its report.
type closedJob struct {
	// justClosed is as in [build.DockerFacts].
	justClosed bool
	keep       []string
	// isAborted says that the job was stopped, and that its containers are to be stopped with it.
	isAborted bool
	survivors reap.SurvivorsFunc
}

func (j *job) closedJob() closedJob {
	return closedJob{
		justClosed: true, keep: j.Keep, isAborted: j.stoppedBy() != "" && j.Cleanup.StopContainers,
		survivors: func(ctx context.Context) ([]agentapi.Survivor, error) { return j.collector.Survivors(ctx, nil) },
	}
}

const inspectTimeout = 10 * time.Second

// addDockerFacts completes the report on a closed job with what only Docker knows, such as restart counts.
func addDockerFacts(ctx context.Context, r *report.Report, job closedJob) {
	inspecting, cancel := context.WithTimeout(ctx, inspectTimeout)
	defer cancel()
	engine := docker.Local()
	facts := build.DockerFacts{
		States: map[string]docker.State{}, Failures: map[string]error{}, JustClosed: job.justClosed, Keep: job.keep,
	}
	for _, c := range r.Containers {
		if c.Engine != report.Docker {
			continue
		}
		if state, err := engine.Inspect(inspecting, c.ID); err == nil {
			facts.States[c.ID] = state
		} else if !errors.Is(err, docker.ErrNoSuchContainer) {
			facts.Failures[c.ID] = err
		}
	}
	// A container that has run away must not wait for Ryuk.
	if !job.isAborted {
		facts.RyukSessions = sessionsWithRyuk(inspecting, engine, facts.States)
	}
	if r.LeakedContainer() != nil && job.survivors != nil {
		facts.Survivors, _ = job.survivors(ctx) // Without them, only the marks' counts of leaks can be too high.
	}
	build.AddDockerFacts(r, facts)
}

// sessionsWithRyuk says of the containers' sessions whether their Ryuk runs. That may be another job's.
func sessionsWithRyuk(ctx context.Context, engine docker.Client, states map[string]docker.State) map[string]bool {
	hasRyuk := map[string]bool{}
	for _, state := range states {
		if state.IsRyuk && state.Active && state.Session != "" {
			hasRyuk[state.Session] = true
		}
	}
	runs := func(name string) bool {
		state, err := engine.Inspect(ctx, name)
		return err == nil && state.Active
	}
	for _, state := range states {
		if _, asked := hasRyuk[state.Session]; !asked && state.Session != "" {
			hasRyuk[state.Session] = slices.ContainsFunc(docker.RyukNames(state.Session), runs)
		}
	}
	return hasRyuk
}
