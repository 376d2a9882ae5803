package run

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/brood/brood/internal/agentapi"
	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/track/model"
	"github.com/brood/brood/procfs"
)

// Adopt opens a job on the agent for a process that is running already. If root is zero, it takes the CI runner's
// worker among the caller's ancestors, or else the caller's parent.
func Adopt(
	ctx context.Context, client *agentapi.Client, id string, root procfs.Member, spec model.Spec,
	identity report.Identity,
) (agentapi.Job, error) {
	if root.PID == 0 {
		ancestors := process.ReadAncestry(os.Getppid())
		if len(ancestors) == 0 {
			return agentapi.Job{}, errors.New("brood's parent is out of sight; name the job's root with --pid")
		}
		chosen := defaultRoot(ancestors, uint32(os.Getuid()))
		// An orphaned brood has init as its parent, and clean-up would treat every new service as a leak.
		if process.IsInitName(chosen.Name) {
			return agentapi.Job{}, fmt.Errorf("brood's parent is %s (pid %d), so the job would take in every service; "+
				"name its root with --pid", chosen.Name, chosen.PID)
		}
		root = process.IDFromStat(chosen).Member()
	}
	request := startRequest(withEngine(ctx, spec), identity)
	request.ID = id
	request.Root = &agentapi.Root{PID: root.PID, StartTicks: root.StartTicks}
	return client.Start(ctx, request)
}

// defaultRoot returns the nearest of the ancestors that lives for exactly one CI job, or else the first.
func defaultRoot(ancestors []procfs.Stat, uid uint32) procfs.Stat {
	for i, a := range ancestors {
		switch a.Name {
		// GitHub, Azure and Buildkite start one of these for each job.
		case "Runner.Worker", "Agent.Worker", "buildkite-agent":
			return a
		// GitLab's runner serves many jobs at once. It starts a shell for each, possibly through su.
		case "gitlab-runner", "gitlab-ci-multi":
			for _, below := range slices.Backward(ancestors[:i]) {
				status, err := process.Read(process.IDFromStat(below), process.Dir.Status)
				if err == nil && status.UID == uid {
					return below
				}
			}
			return ancestors[0]
		}
	}
	return ancestors[0]
}
