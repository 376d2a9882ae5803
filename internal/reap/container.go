package reap

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/brood/brood/internal/docker"
	"github.com/brood/brood/internal/leak"
	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/track/model"
)

const (
	// stopPatience is for all of a job's containers, which an engine may stop one by one.
	stopPatience = 2 * time.Minute
	// exitPatience is how long a container's processes may outlast the engine's word that it has stopped.
	exitPatience = 5 * time.Second
	maxStopping  = 16
)

var errStillRuns = errors.New("it still runs, though its engine has stopped it")

// stopContainers has their engines stop the containers. It returns by ID nil for each
// whose processes were seen to be gone, and otherwise why not.
func stopContainers(ctx context.Context, containers []leak.JobContainer, job leak.Job, survivors SurvivorsFunc) map[string]error {
	if len(containers) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, stopPatience)
	defer cancel()
	// A container whose members have all ended may be running for somebody else by now.
	before, _ := runningContainers(ctx, job, survivors)
	refusals := make([]error, len(containers))
	var stopping sync.WaitGroup
	turns := make(chan struct{}, maxStopping)
	for i, c := range containers {
		if !before[c.ID] && !c.Restarting {
			continue
		}
		turns <- struct{}{}
		stopping.Go(func() {
			defer func() { <-turns }()
			refusals[i] = stopContainer(ctx, c)
		})
	}
	stopping.Wait()

	results := map[string]error{}
	for deadline := time.Now().Add(exitPatience); ; time.Sleep(longestNap) {
		runs, unseen := runningContainers(context.WithoutCancel(ctx), job, survivors)
		isSettled := true
		for i, c := range containers {
			switch {
			case c.Restarting:
				results[c.ID] = refusals[i] // It has no member whose end could be seen.
			case !runs[c.ID] && unseen == nil:
				results[c.ID] = nil // Whatever the engine has said, as for one that has removed itself.
			case refusals[i] != nil:
				results[c.ID] = refusals[i]
			case unseen != nil:
				results[c.ID] = fmt.Errorf("its end could not be seen: %w", unseen)
			default:
				results[c.ID], isSettled = errStillRuns, false
			}
		}
		if isSettled || time.Now().After(deadline) {
			return results
		}
	}
}

// runningContainers asks lineage, since /proc does not show a container beside brood's own.
func runningContainers(ctx context.Context, job leak.Job, survivors SurvivorsFunc) (map[string]bool, error) {
	now, err := survivors(ctx)
	// An agent that has restarted knows of no survivor, so /proc has a say too.
	before := slices.DeleteFunc(slices.Clone(job.Survivors), func(s model.Survivor) bool { return s.Container == "" || !process.IDOf(s.ID).MayRun() })
	runs := map[string]bool{}
	for _, s := range slices.Concat(now, before) {
		runs[s.Container] = true
	}
	return runs, err
}

func stopContainer(ctx context.Context, c leak.JobContainer) error {
	if !c.Podman {
		return docker.Local().Stop(ctx, c.ID, termGrace)
	}
	// Podman has no daemon to ask.
	if err := exec.CommandContext(ctx, "podman", "stop", "--time", strconv.Itoa(int(termGrace/time.Second)), "--", c.ID).Run(); err != nil {
		return fmt.Errorf("podman stop: %w", err)
	}
	return nil
}
