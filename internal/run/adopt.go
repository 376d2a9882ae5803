package run

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/brood/brood/internal/agentapi"
	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/track/model"
	"github.com/brood/brood/procfs"
)

// Adopt opens a job on the agent. Without a root, it takes the CI runner's
// worker among the caller's ancestors, or else the caller's parent.
func Adopt(ctx context.Context, client *agentapi.Client, id string, root procfs.Member, spec model.Spec) (agentapi.Job, error) {
	if root.PID == 0 {
		line := process.ReadAncestry(os.Getppid())
		if len(line) == 0 {
			return agentapi.Job{}, errors.New("brood's parent is out of sight; name the job's root with --pid")
		}
		chosen := defaultRoot(line, uint32(os.Getuid()))
		// Orphans have such a parent too, and clean-up would take all that it starts for leaks.
		if process.IsInitName(chosen.Name) {
			return agentapi.Job{}, fmt.Errorf("brood's parent is %s (pid %d), so the job would take in every service; name its root with --pid", chosen.Name, chosen.PID)
		}
		root = process.IDIn(chosen).Member()
	}
	request := startRequest(withContainerNames(ctx, spec))
	request.ID, request.Root = id, &agentapi.Root{PID: root.PID, StartTicks: root.StartTicks}
	return client.Start(ctx, request)
}

// defaultRoot looks for the nearest process that lasts for one whole CI job.
func defaultRoot(line []procfs.Stat, uid uint32) procfs.Stat {
	for i, a := range line {
		switch a.Name {
		// GitHub, Azure, and Buildkite's bootstrap, start one of these for each job.
		case "Runner.Worker", "Agent.Worker", "buildkite-agent":
			return a
		// This serves many jobs at once, each in a shell that it starts, perhaps through su.
		case "gitlab-runner", "gitlab-ci-multi":
			for _, below := range slices.Backward(line[:i]) {
				if status, err := process.Read(process.IDIn(below), process.Dir.Status); err == nil && status.UID == uid {
					return below
				}
			}
			return line[0]
		}
	}
	return line[0]
}
