package reap

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/brood/brood/internal/agentapi"
	"github.com/brood/brood/internal/leak"
	"github.com/brood/brood/internal/report"
)

// Cleanup says what to do about what a job has left behind.
type Cleanup struct{ KillLeaks, StopContainers, RemoveProfiles bool }

// Wanted reports whether there is anything to do.
func (c Cleanup) Wanted() bool { return c != Cleanup{} }

// SurvivorsFunc asks the tracker for the members of a job that are running now.
type SurvivorsFunc func(context.Context) ([]agentapi.Survivor, error)

// JobResult is what a clean-up did.
type JobResult struct {
	Cleanup
	// Leaks holds the result for each leak that clean-up was asked to terminate, by the ID of its root.
	Leaks map[string]LeakResult
	// Containers has an entry for each container that was to be stopped: nil if it has stopped, or else the error.
	Containers map[string]error
	Profiles   []Removal
	// Blocked, unless nil, is why no process was signalled and no profile was removed.
	Blocked error
	// LineageErr, unless nil, is why the job may have members that clean-up did not know about.
	LineageErr error
}

// LeakResult is the outcome for one leak. Each of its members was seen to exit, is among the Survivors, or was
// spared for one of the reasons.
type LeakResult struct {
	KillResult
	Spared []leak.Reason
	// NotStopped, unless nil, is why the leak's container is still running.
	NotStopped error
}

var errBeforeJob = errors.New("it was made before the job began")

// Run cleans up after the closed job that r describes. As far as c asks for it, Run stops the leaked containers,
// terminates the leaks, and removes the browsers' profiles. It does not modify r. Cancelling ctx does not
// interrupt it, because a cancelled job needs clean-up most.
//
// Run calls survivors repeatedly, to learn of children that are born meanwhile. Once that has failed, the report
// and /proc decide. The exception is an agent that is running but does not answer: it may have other open jobs
// that own the leaks, so nothing is terminated.
func (c Cleanup) Run(ctx context.Context, r *report.Report, survivors SurvivorsFunc) JobResult {
	result := JobResult{Cleanup: c, Leaks: map[string]LeakResult{}}
	if !c.Wanted() {
		return result
	}
	ctx = context.WithoutCancel(ctx)
	plan, err := leak.NewPlan(ctx, r)
	if err != nil {
		result.Blocked = err
		return result
	}
	current := func(ctx context.Context) (now []agentapi.Survivor) {
		if result.LineageErr == nil {
			now, result.LineageErr = survivors(ctx)
		}
		return now
	}

	leaks := plan.Leaks()
	// Containers go first, because a client that waits for one then exits by itself.
	if c.StopContainers {
		result.Containers = stopContainers(ctx, plan.ContainersToStop(), plan.Reported(), survivors)
		index := r.Index()
		for _, l := range leaks {
			container := r.ContainerOf(&l, index)
			if container == nil {
				continue
			}
			if err, tried := result.Containers[container.ID]; tried {
				result.Leaks[l.Root] = LeakResult{NotStopped: err}
			} else {
				result.Leaks[l.Root] = LeakResult{Spared: []leak.Reason{plan.ContainerSpared(container)}}
			}
		}
	}

	switch {
	case c.KillLeaks && len(leaks) > 0:
		// No process has got SIGSTOP yet, so this first request can afford to wait.
		now := current(ctx)
		if errors.Is(result.LineageErr, agentapi.ErrUnresponsive) {
			result.Blocked = fmt.Errorf("it may belong to another open job: %w", result.LineageErr)
			result.LineageErr = nil
			return result
		} else if result.LineageErr != nil {
			plan.SpareMonitors()
		}
		update := func(ctx context.Context) leak.Selection { return plan.Select(current(ctx)) }
		killed := Kill(ctx, plan.Select(slices.Concat(plan.Reported(), now)), update)
		for _, l := range leaks {
			if _, inContainer := result.Leaks[l.Root]; !inContainer {
				outcome := cmp.Or(killed[l.Root], new(KillResult))
				result.Leaks[l.Root] = LeakResult{KillResult: *outcome, Spared: plan.Spared(l.Root)}
			}
		}
	case !r.Evidence.Complete:
		current(ctx) // An agent that has lost the job reports no leaks. This call gets the error for the warning.
	}

	if c.RemoveProfiles {
		removals := Profiles{List: plan.Profiles(), BornAfter: r.Job.StartedAt, TooOld: errBeforeJob}.Remove()
		// A harness that closes its browser has removed the profile itself, which is not worth reporting.
		result.Profiles = slices.DeleteFunc(removals, func(r Removal) bool { return errors.Is(r.Err, leak.ErrNoProfile) })
	}
	return result
}
