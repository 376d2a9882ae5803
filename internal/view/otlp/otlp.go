// Package otlp maps a report to OpenTelemetry's data model: the job, its tests and its notable processes become spans,
// and the job's figures become metrics. Package exporter sends them.
//
// It uses OpenTelemetry's protocol types, and not its SDK. The SDK's HTTP exporters link gRPC, which would add 3 MiB
// to every brood, and so to the memory of every job.
package otlp

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"time"

	commonpb "go.opentelemetry.io/proto/slim/otlp/common/v1"
	resourcepb "go.opentelemetry.io/proto/slim/otlp/resource/v1"

	"github.com/brood/brood/internal/report"
)

// Options has what the sender's environment adds to a report.
type Options struct {
	// Parent is the span above the job. If it is nil, the job begins a trace.
	Parent *Parent
	// Resource has attributes that are added to brood's own, or replace them.
	Resource map[string]string
}

// Check fails for a report that cannot be mapped.
func Check(r *report.Report) error {
	if r.Job.StartedAt.Unix() <= 0 {
		return errors.New("the report does not say when its job began")
	}
	return nil
}

// Scope names the brood that has measured the job.
func Scope(r *report.Report) *commonpb.InstrumentationScope {
	return &commonpb.InstrumentationScope{Name: "brood", Version: validText(r.Host.Brood)}
}

// TraceResource says where the job ran, and as part of which run.
func TraceResource(r *report.Report, opts Options) *resourcepb.Resource {
	ci := cmp.Or(r.Job.CI, &report.CI{})
	own := map[string]string{
		"host.name":             r.Host.Name,
		"host.arch":             r.Host.Arch,
		"brood.ci.system":       ci.System,
		"brood.project":         project(ci),
		"cicd.pipeline.name":    ci.Pipeline,
		"cicd.pipeline.run.id":  cmp.Or(ci.PipelineRun, ci.Run),
		"vcs.ref.head.name":     ci.Branch,
		"vcs.ref.head.revision": ci.Commit,
	}
	return opts.resource(own)
}

// resource adds the service and the user's attributes to own.
func (o Options) resource(own map[string]string) *resourcepb.Resource {
	all := map[string]string{"service.name": "brood"}
	maps.Copy(all, own)
	maps.Copy(all, o.Resource)
	var list attributes
	for _, key := range slices.Sorted(maps.Keys(all)) {
		list.addString(validText(key), all[key])
	}
	return &resourcepb.Resource{Attributes: list}
}

// project is the same on all branches. The name of a Jenkins job can end in the branch, and its pipeline's does not.
func project(ci *report.CI) string {
	if ci.System == "jenkins" {
		return cmp.Or(ci.Pipeline, ci.Project)
	}
	return ci.Project
}

// unixNano converts a moment of the job.
func unixNano(r *report.Report, at report.Millis) uint64 {
	return uint64(max(r.Job.StartedAt.Add(at.Duration().Round(time.Microsecond)).UnixNano(), 1))
}
