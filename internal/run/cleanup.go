package run

import (
	"context"

	"github.com/rs/zerolog"

	"github.com/brood/brood/internal/agentapi"
	"github.com/brood/brood/internal/leak"
	"github.com/brood/brood/internal/reap"
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/build"
	"github.com/brood/brood/internal/track/model"
)

// closed is a job that has ended.
type closed struct {
	report *report.Report
	// facts is what clean-up decides by. It is not called unless that is wanted.
	facts func() (leak.Job, error)
	// survivors asks for the members that run now.
	survivors reap.SurvivorsFunc
}

// closedOnAgent is for a job whose report came from an agent.
func closedOnAgent(r *report.Report, client *agentapi.Client, name agentapi.Name, keep []string) closed {
	return closed{
		report:    r,
		facts:     func() (leak.Job, error) { return jobInReport(r) },
		survivors: func(ctx context.Context) ([]model.Survivor, error) { return survivorsOnAgent(ctx, client, name, keep) },
	}
}

func survivorsOnAgent(ctx context.Context, client *agentapi.Client, name agentapi.Name, keep []string) ([]model.Survivor, error) {
	list, err := client.Survivors(ctx, name, keep)
	if err != nil {
		return nil, err
	}
	return survivorsInList(list)
}

// warnBefore tells at once of the leaks that serve others, since ending them can take seconds.
func (c closed) warnBefore(cleanup reap.Cleanup, log zerolog.Logger) {
	if cleanup.KillLeaks {
		for _, warning := range build.WarnOfServers(c.report) {
			log.Warn().Msg(warning)
		}
	}
}

// cleanUp does what was asked for. The function that it returns adds the result to the report.
func (c closed) cleanUp(ctx context.Context, cleanup reap.Cleanup) (addResult func()) {
	if !cleanup.Wanted() {
		return func() {}
	}
	facts, err := c.facts()
	facts.LeakedContainers = leakedContainers(c.report)
	result := reap.JobResult{Cleanup: cleanup, Blocked: err}
	if err == nil {
		result = cleanup.Run(ctx, facts, c.survivors)
	}
	return func() { build.AddCleanup(c.report, result) }
}
