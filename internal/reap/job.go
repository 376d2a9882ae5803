package reap

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/brood/brood/internal/agentapi"
	"github.com/brood/brood/internal/leak"
	"github.com/brood/brood/internal/track/event"
	"github.com/brood/brood/internal/track/model"
)

// Cleanup says what to do about what a job has left behind.
type Cleanup struct{ KillLeaks, StopContainers, RemoveProfiles bool }

// Wanted reports whether there is anything to do.
func (c Cleanup) Wanted() bool { return c != Cleanup{} }

// SurvivorsFunc asks lineage for the members of a closed job that run now.
type SurvivorsFunc func(context.Context) ([]model.Survivor, error)

// JobResult is what a clean-up did.
type JobResult struct {
	Cleanup
	// Leaks has the result for each leak that clean-up was asked to end, by its root.
	Leaks map[event.ID]LeakResult
	// Containers has by ID nil for each that is stopped, and otherwise why not.
	Containers map[string]error
	Profiles   []Removal
	// Blocked, unless nil, is why nothing was touched.
	Blocked error
	// LineageErr, unless nil, is why the job may have members that were not known.
	LineageErr error
}

// LeakResult is what became of one leak. Each of its members was seen to exit,
// is among the survivors, or was spared for one of the reasons.
type LeakResult struct {
	KillResult
	Spared []leak.Reason
	// NotStopped, unless nil, is why the container that it is in still runs.
	NotStopped error
}

var errBeforeJob = errors.New("it was made before the job began")

// Run ends a job's leaks, stops its containers and removes its browsers' profiles, as far as c asks
// for it. Cancelling ctx does not stop it, since a cancelled job needs it most.
//
// survivors is called again and again, for children born meanwhile. Once it has
// failed, job and /proc decide. But an agent that is there and silent may have
// other open jobs, so then nothing is ended.
func (c Cleanup) Run(ctx context.Context, job leak.Job, survivors SurvivorsFunc) JobResult {
	ctx = context.WithoutCancel(ctx)
	result := JobResult{Cleanup: c}
	plan, err := leak.NewPlan(ctx, job)
	if err != nil {
		return JobResult{Cleanup: c, Blocked: err}
	}
	ask := func(ctx context.Context) (now []model.Survivor) {
		if result.LineageErr == nil {
			now, result.LineageErr = survivors(ctx)
		}
		return now
	}

	result.Leaks = map[event.ID]LeakResult{}
	leaks := job.Leaks()
	// Containers go first, since a client that waits for one then ends by itself.
	if c.StopContainers {
		result.Containers = stopContainers(ctx, plan.ContainersToStop(), job, survivors)
		for root := range leaks {
			id := job.ContainerOf(root)
			if err, tried := result.Containers[id]; tried {
				result.Leaks[root] = LeakResult{NotStopped: err}
			} else if id != "" {
				result.Leaks[root] = LeakResult{Spared: []leak.Reason{plan.ContainerSpared(id)}}
			}
		}
	}

	switch {
	case c.KillLeaks && len(leaks) > 0:
		// No process is stopped yet, so this first question can afford to wait.
		now := ask(ctx)
		if errors.Is(result.LineageErr, agentapi.ErrSilent) {
			return JobResult{Cleanup: c, Leaks: result.Leaks, Containers: result.Containers, Blocked: fmt.Errorf("it may belong to another open job: %w", result.LineageErr)}
		}
		killed := Kill(ctx, plan.Select(slices.Concat(job.Survivors, now)), func(ctx context.Context) leak.Selection { return plan.Select(ask(ctx)) })
		for root := range leaks {
			if _, isContainer := result.Leaks[root]; !isContainer {
				result.Leaks[root] = LeakResult{KillResult: *cmp.Or(killed[root], new(KillResult)), Spared: plan.Spared(root)}
			}
		}
	case !job.Complete:
		ask(ctx) // An agent that has lost the job lists no leak. Asking brings out the error for the warning.
	}

	if c.RemoveProfiles {
		removals := Profiles{List: plan.Profiles(), BornAfter: job.StartedAt, TooOld: errBeforeJob}.Remove()
		// A harness that closes its browser has removed the profile itself.
		result.Profiles = slices.DeleteFunc(removals, func(r Removal) bool { return errors.Is(r.Err, leak.ErrNoProfile) })
	}
	return result
}
