package reap

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strconv"
	"sync"
	"time"

	"github.com/brood/brood/internal/agentapi"
	"github.com/brood/brood/internal/docker"
	"github.com/brood/brood/internal/leak"
	"github.com/brood/brood/internal/report"
)

const (
	// stopTimeout covers all of a job's containers, because an engine may stop them one by one.
	stopTimeout        = 2 * time.Minute
	maxConcurrentStops = 16
)

// exitTimeout is how long a container's processes may live on after its engine has stopped it. Tests shorten it.
var exitTimeout = 5 * time.Second

var errStillRuns = errors.New("it still runs, though its engine has stopped it")

// stopContainers asks the containers' engines to stop them. The result has an entry for each container's ID: nil if
// its processes were seen to be gone, and otherwise the error.
func stopContainers(
	ctx context.Context, containers []report.Container, reported []agentapi.Survivor, survivors SurvivorsFunc,
) map[string]error {
	if len(containers) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, stopTimeout)
	defer cancel()
	// A container whose members have all ended may be running for another client by now.
	before, _ := runningContainers(ctx, reported, survivors)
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
		running, listErr := runningContainers(context.WithoutCancel(ctx), reported, survivors)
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

// runningContainers returns the IDs of the containers that have a running member. It asks the tracker, because
// brood's /proc may not show another container's processes.
func runningContainers(ctx context.Context, reported []agentapi.Survivor, list SurvivorsFunc) (map[string]bool, error) {
	running := map[string]bool{}
	now, err := list(ctx)
	for _, s := range now {
		running[s.Container] = true
	}
	// An agent that has restarted lists no survivors, so the report's are checked in /proc too.
	for _, s := range reported {
		if s.Container != "" && leak.SurvivorID(s).MayBeAlive() {
			running[s.Container] = true
		}
	}
	return running, err
}

func stopContainer(ctx context.Context, c report.Container) error {
	if c.Engine != report.Podman {
		return docker.Local().Stop(ctx, c.ID, termGrace)
	}
	// Podman has no daemon to ask.
	seconds := strconv.Itoa(int(termGrace / time.Second))
	if err := exec.CommandContext(ctx, "podman", "stop", "--time", seconds, "--", c.ID).Run(); err != nil {
		return fmt.Errorf("podman stop: %w", err)
	}
	return nil
}
