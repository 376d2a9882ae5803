package report

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// CI identifies the job to the CI system that ran it.
type CI struct {
	// System is "github", "gitlab", "jenkins", "buildkite" or "circleci".
	System  string `json:"system"`
	Project string `json:"project,omitempty"`
	// Pipeline is the name of the workflow that the job belongs to, where the system has one.
	Pipeline string `json:"pipeline,omitempty"`
	Job      string `json:"job,omitempty"`
	Run      string `json:"run,omitempty"`
	// PipelineRun is shared by all jobs and shards of one run of the pipeline, and by their retries.
	PipelineRun string `json:"pipeline_run,omitempty"`
	// Attempt counts from 1. It is 0 if the system does not say.
	Attempt int    `json:"attempt,omitempty"`
	Commit  string `json:"commit,omitempty"`
	// Branch is the source branch if PullRequest is set.
	Branch      string `json:"branch,omitempty"`
	PullRequest bool   `json:"pull_request,omitempty"`
	Tag         string `json:"tag,omitempty"`
}

// Shard is one part of a job that is split over several runners. Index counts from 1. It is a pflag.Value.
type Shard struct {
	Index int `json:"index"`
	Total int `json:"total"`
}

// MaxShards bounds Shard.Total, so that the missing shards of a run can be listed.
const MaxShards = 10_000

// IsValid reports whether the index is one of the total.
func (s Shard) IsValid() bool { return 1 <= s.Index && s.Index <= s.Total && s.Total <= MaxShards }

// Set parses "I/N".
func (s *Shard) Set(value string) error {
	index, total, _ := strings.Cut(value, "/")
	var parsed Shard
	// A part that is no number stays 0, which is invalid.
	parsed.Index, _ = strconv.Atoi(strings.TrimSpace(index))
	parsed.Total, _ = strconv.Atoi(strings.TrimSpace(total))
	if !parsed.IsValid() {
		return fmt.Errorf("%q is no shard: write I/N with I from 1 to N, such as 2/4", value)
	}
	*s = parsed
	return nil
}

// String returns "2/4", or "" for the zero value.
func (s Shard) String() string {
	if s == (Shard{}) {
		return ""
	}
	return fmt.Sprintf("%d/%d", s.Index, s.Total)
}

// Type implements pflag.Value.
func (*Shard) Type() string { return "I/N" }

// MaxJobNameBytes bounds what a user can put into a job's name.
const MaxJobNameBytes = 1024

// Identity is what a job's client knows of its place in a pipeline.
type Identity struct {
	// Name is the user's name for the job. Without one, the job is named by NamePrefix and its command.
	Name string `json:"name,omitempty"`
	// NamePrefix is the CI's name for the job. It has the matrix entry, and is the same for all shards.
	NamePrefix string `json:"name_prefix,omitempty"`
	Shard      *Shard `json:"shard,omitempty"`
	CI         *CI    `json:"ci,omitempty"`
}

// JobName says which runs are comparable. It is never empty.
func (r *Report) JobName() string {
	switch {
	case r.Job.Name != "":
		return r.Job.Name
	case r.Job.CI != nil:
		return r.NameAfter(r.Job.CI.Job)
	}
	return r.NameAfter("")
}

// NameAfter returns the job's default name: the CI's name for it, which may be empty, and the command's label.
func (r *Report) NameAfter(prefix string) string {
	i := slices.IndexFunc(r.Processes, func(p Process) bool { return p.ID == r.Job.Root })
	switch {
	// An adopted root is the runner's own process, which says nothing of the job.
	case i < 0, r.Processes[i].Adopted && prefix != "":
		return cmp.Or(prefix, "job")
	// A shell script that ends in exec must have the same name in the runs that fail before that.
	case r.Processes[i].Program != nil && len(r.Processes[i].StartScripts) > 0:
		if script := r.Processes[i].StartScripts[0]; strings.HasSuffix(script, ".sh") {
			return JoinName(prefix, script)
		}
	}
	return JoinName(prefix, r.Processes[i].Title())
}

// JoinName makes a job's name of the CI's name for it, which may be empty, and a label.
func JoinName(prefix, label string) string {
	if prefix == "" {
		return label
	}
	return prefix + ": " + label
}
