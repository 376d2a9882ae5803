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
	// stopTimeout covers all of a job's containers, because an engine may stop them one by one.
	stopTimeout        = 2 * time.Minute
	maxConcurrentStops = 16
)

// exitTimeout is how long a container's processes may live on after its engine has stopped it. Tests shorten it.
var exitTimeout = 5 * time.Second

var errStillRuns = errors.New("it still runs, though its engine has stopped it")

// stopContainers has their engines stop the containers. It reslots by ID nil for each
// whose processes were seen to be gone, and otherwise why not.
func stopContainers(ctx context.Context, containers []leak.JobContainer, job leak.Job, survivors SurvivorsFunc) map[string]error {
	if len(containers) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, stopTimeout)
	defer cancel()
	// A container whose members have all ended may be running for another client by now.
	before, _ := runningContainers(ctx, job, survivors)
	stopErrs := make([]error, len(containers))
	var stopping sync.WaitGroup
	slots := make(chan struct{}, maxConcurrentStops)
	for i, c := range containers {
		if !before[c.ID] && !c.Restarting {
			continue
		}
		slots <- struct{}{}
		stopping.Go(func() {
			defer func() { <-slots }()
			stopErrs[i] = stopContainer(ctx, c)
		})
	}
	stopping.Wait()

	results := map[string]error{}
	for deadline := time.Now().Add(exitTimeout); ; time.Sleep(maxPollInterval) {
		running, listErr := runningContainers(context.WithoutCancel(ctx), job, survivors)
		done := true
		for i, c := range containers {
			switch {
			case c.Restarting:
				results[c.ID] = stopErrs[i] // It has no member whose exit could be observed.
			case !running[c.ID] && listErr == nil:
				results[c.ID] = nil // The engine's error does not matter: the container may have removed itself.
			case stopErrs[i] != nil:
				results[c.ID] = stopErrs[i]
			case listErr != nil:
				results[c.ID] = fmt.Errorf("its end could not be seen: %w", listErr)
			default:
				results[c.ID] = errStillRuns
				done = false
			}
		}
		if done || time.Now().After(deadline) {
			return results
		}
	}
}

// runningContainers asks lineage, since /proc does not show a container beside brood's own.
func runningContainers(ctx context.Context, job leak.Job, survivors SurvivorsFunc) (map[string]bool, error) {
	now, err := survivors(ctx)
	// An agent that has restarted knows of no survivor, so /proc has a say too.
	before := slices.DeleteFunc(slices.Clone(job.Survivors), func(s model.Survivor) bool { return s.Container == "" || !process.IDOf(s.ID).MayRun() })
	running := map[string]bool{}
	for _, s := range slices.Concat(now, before) {
		running[s.Container] = true
	}
	return running, err
}

func stopContainer(ctx context.Context, c leak.JobContainer) error {
	if !c.Podman {
		return docker.Local().Stop(ctx, c.ID, termGrace)
	}
	// Podman has no daemon to ask.
	seconds := strconv.Itoa(int(termGrace / time.Second))
	if err := exec.CommandContext(ctx, "podman", "stop", "--time", seconds, "--", c.ID).Run(); err != nil {
		return fmt.Errorf("podman stop: %w", err)
	}
	return nil
}
