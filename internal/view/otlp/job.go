package otlp

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/brood/brood/internal/report"
)

// jobLabels are the attributes that are the same from run to run, or have few values.
func jobLabels(r *report.Report) (list attributes) {
	list.addString("cicd.pipeline.task.name", r.JobName())
	list.addString("brood.shard", shard(r))
	result, _ := jobResult(r)
	list.addString("cicd.pipeline.task.run.result", result)
	return list
}

func shard(r *report.Report) string { return cmp.Or(r.Job.Shard, &report.Shard{}).String() }

// jobResult returns one of the conventions' values, or "" if the result is unknown. why is empty unless the job failed.
func jobResult(r *report.Report) (result, why string) {
	var stoppedBy report.StopCause
	if r.Job.Stopped != nil {
		stoppedBy = r.Job.Stopped.Cause
	}
	status := r.Job.Status
	gate := slices.IndexFunc(r.Gates, func(g report.Gate) bool { return g.FailsBuild })
	switch {
	case stoppedBy == report.StoppedByTimeout:
		return "timeout", "stopped by --timeout"
	case stoppedBy == report.StoppedByMemory:
		return "failure", "stopped by --stop-at"
	case stoppedBy == report.StoppedBySignal:
		return "cancellation", ""
	case status != nil && *status != 0:
		return "failure", fmt.Sprint("failed with status ", *status)
	case r.Job.Open:
		return "", ""
	case gate >= 0:
		return "failure", r.Gates[gate].Name + ": " + r.Gates[gate].Message
	case status == nil:
		return "", ""
	}
	return "success", ""
}

// jobAttributes describes the job's span. It has the figures that are also metrics, to tie them to one run.
func jobAttributes(r *report.Report) attributes {
	list := jobLabels(r)
	if ci := r.Job.CI; ci != nil {
		// The other systems number only the pipeline's run.
		if ci.System == "gitlab" || ci.System == "circleci" {
			list.addString("cicd.pipeline.task.run.id", ci.Run)
		}
		list.addInt("brood.attempt", positive(ci.Attempt))
	}
	list.addInt("process.exit.code", signed(r.Job.Status))
	list.addString("brood.source", r.Source)
	list.addFlag("brood.open", r.Job.Open)
	if !r.Evidence.Complete {
		list.addString("brood.incomplete_reason", r.Evidence.Why())
	}
	if r.CPU.Cause != nil {
		list.addString("brood.cpu.shortage", string(*r.CPU.Cause))
	}
	for _, f := range figures(r) {
		list.addInt(f.name, f.integer)
		list.addDouble(f.name, f.double)
	}
	return list
}
