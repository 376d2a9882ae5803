package ci

import (
	"cmp"
	"regexp"
	"strings"
	"sync"

	"github.com/brood/brood/internal/report"
)

// Each function in this file returns the zero identity outside its system.

func github(env Getenv) report.Identity {
	if env("GITHUB_RUN_ID") == "" {
		return report.Identity{}
	}
	// For a pull request, the ref is a merge such as "12/merge", and only GITHUB_HEAD_REF has the branch.
	branch := cmp.Or(env("GITHUB_HEAD_REF"), env("GITHUB_REF_NAME"), strings.TrimPrefix(env("GITHUB_REF"), "refs/heads/"))
	var tag string
	if env("GITHUB_REF_TYPE") == "tag" {
		tag = branch
	}
	return report.Identity{NamePrefix: env("GITHUB_JOB"), CI: &report.CI{
		System: "github", Project: env("GITHUB_REPOSITORY"), Pipeline: env("GITHUB_WORKFLOW"), Job: env("GITHUB_JOB"),
		Run: env("GITHUB_RUN_ID"), PipelineRun: env("GITHUB_RUN_ID"), Attempt: attempt(env("GITHUB_RUN_ATTEMPT"), 1),
		Commit: env("GITHUB_SHA"), Branch: branch, PullRequest: env("GITHUB_HEAD_REF") != "", Tag: tag,
	}}
}

func gitlab(env Getenv) report.Identity {
	if env("GITLAB_CI") == "" {
		return report.Identity{}
	}
	job := env("CI_JOB_NAME")
	source := cmp.Or(env("CI_MERGE_REQUEST_SOURCE_BRANCH_NAME"), env("CI_EXTERNAL_PULL_REQUEST_SOURCE_BRANCH_NAME"))
	// CI_PIPELINE_NAME is left out, since it often holds a commit's title.
	id := report.Identity{NamePrefix: job, CI: &report.CI{
		System: "gitlab", Project: env("CI_PROJECT_PATH"), Job: job,
		Run: env("CI_JOB_ID"), PipelineRun: env("CI_PIPELINE_ID"), Commit: env("CI_COMMIT_SHA"),
		Branch:      cmp.Or(source, env("CI_COMMIT_BRANCH"), env("CI_COMMIT_REF_NAME")),
		PullRequest: source != "", Tag: env("CI_COMMIT_TAG"),
	}}
	// The entries of a matrix are numbered too, but each is a job of its own, with a name such as "e2e: [firefox]".
	if !strings.HasSuffix(job, "]") {
		id.Shard = parallelShard(env("CI_NODE_INDEX"), env("CI_NODE_TOTAL"), 1)
	}
	if id.Shard != nil {
		id.NamePrefix = strings.TrimSuffix(job, " "+id.Shard.String())
	}
	return id
}

func jenkins(env Getenv) report.Identity {
	if env("JENKINS_URL") == "" && !strings.HasPrefix(env("BUILD_TAG"), "jenkins-") {
		return report.Identity{}
	}
	// In a multibranch project, the last part of the job's name is the branch.
	pipeline := env("JOB_NAME")
	if last := strings.LastIndex(pipeline, "/"); last >= 0 && env("BRANCH_NAME") != "" {
		pipeline = pipeline[:last]
	}
	branch := cmp.Or(env("CHANGE_BRANCH"), env("BRANCH_NAME"), env("GIT_LOCAL_BRANCH"),
		strings.TrimPrefix(env("GIT_BRANCH"), "origin/"))
	return report.Identity{NamePrefix: cmp.Or(env("STAGE_NAME"), pipeline), CI: &report.CI{
		System: "jenkins", Project: pipeline, Pipeline: pipeline, Job: env("STAGE_NAME"),
		Run: env("BUILD_NUMBER"), PipelineRun: cmp.Or(env("BUILD_TAG"), env("BUILD_NUMBER")),
		Commit: env("GIT_COMMIT"), Branch: branch, PullRequest: env("CHANGE_ID") != "", Tag: env("TAG_NAME"),
	}}
}

// lastNumber matches a label whose last number may be a shard's: "3", "3/4" or "3 of 4", with or without brackets.
var lastNumber = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\s*[(\[#]?\b\d+(?:(?:/| of )\d+)?\b[)\]]?((?:\D|\B\d)*)$`)
})

func buildkite(env Getenv) report.Identity {
	if env("BUILDKITE") == "" {
		return report.Identity{}
	}
	label, key := env("BUILDKITE_LABEL"), env("BUILDKITE_STEP_KEY")
	id := report.Identity{NamePrefix: cmp.Or(label, key), CI: &report.CI{
		System: "buildkite", Project: env("BUILDKITE_PIPELINE_SLUG"), Pipeline: env("BUILDKITE_PIPELINE_SLUG"), Job: label,
		Run: env("BUILDKITE_BUILD_NUMBER"), PipelineRun: env("BUILDKITE_BUILD_NUMBER"),
		Attempt: attempt(env("BUILDKITE_RETRY_COUNT"), 0), Commit: env("BUILDKITE_COMMIT"), Branch: env("BUILDKITE_BRANCH"),
		PullRequest: cmp.Or(env("BUILDKITE_PULL_REQUEST"), "false") != "false", Tag: env("BUILDKITE_TAG"),
	}}
	id.Shard = parallelShard(env("BUILDKITE_PARALLEL_JOB"), env("BUILDKITE_PARALLEL_JOB_COUNT"), 0)
	if id.Shard != nil {
		// Buildkite writes each shard's number into its label, where the step has %n or %N.
		id.NamePrefix = cmp.Or(key, strings.TrimSpace(lastNumber().ReplaceAllString(label, "$1")))
	}
	return id
}

func circleCI(env Getenv) report.Identity {
	if env("CIRCLECI") == "" {
		return report.Identity{}
	}
	return report.Identity{
		NamePrefix: env("CIRCLE_JOB"), Shard: parallelShard(env("CIRCLE_NODE_INDEX"), env("CIRCLE_NODE_TOTAL"), 0),
		CI: &report.CI{
			System: "circleci", Project: env("CIRCLE_PROJECT_REPONAME"), Job: env("CIRCLE_JOB"), Run: env("CIRCLE_BUILD_NUM"),
			// A rerun is a new workflow in the first one's workspace.
			PipelineRun: cmp.Or(env("CIRCLE_WORKFLOW_WORKSPACE_ID"), env("CIRCLE_WORKFLOW_ID")),
			Commit:      env("CIRCLE_SHA1"), Branch: env("CIRCLE_BRANCH"),
			// This is set only for a fork. Other pull requests run as their branch.
			PullRequest: env("CIRCLE_PR_NUMBER") != "", Tag: env("CIRCLE_TAG"),
		},
	}
}
