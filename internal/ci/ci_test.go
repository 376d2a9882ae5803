package ci

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"github.com/brood/brood/internal/report"
)

// environment takes NAME=VALUE pairs with semicolons between them.
func environment(pairs string) Getenv {
	values := map[string]string{}
	for pair := range strings.SplitSeq(pairs, ";") {
		name, value, _ := strings.Cut(pair, "=")
		values[name] = value
	}
	return func(name string) string { return values[name] }
}

func TestEachSystemIsKnownByItsVariables(t *testing.T) {
	const (
		github    = "GITHUB_RUN_ID=7;GITHUB_JOB=e2e;"
		gitlab    = "GITLAB_CI=true;CI_JOB_ID=70;CI_PIPELINE_ID=7;"
		jenkins   = "JENKINS_URL=u;BUILD_NUMBER=7;"
		buildkite = "BUILDKITE=true;BUILDKITE_BUILD_NUMBER=7;BUILDKITE_BRANCH=main;BUILDKITE_RETRY_COUNT=0;"
		second    = "BUILDKITE_PARALLEL_JOB=1;BUILDKITE_PARALLEL_JOB_COUNT=4;"
		circle    = "CIRCLECI=true;CIRCLE_JOB=e2e;CIRCLE_BRANCH=main;CIRCLE_WORKFLOW_ID=8;CIRCLE_WORKFLOW_WORKSPACE_ID=7;"
	)
	// Each line has the name, shard, branch, attempt and run of the pipeline.
	for _, c := range [][2]string{
		{github + "GITHUB_REF_NAME=main;GITHUB_RUN_ATTEMPT=2", "e2e||main|2|7"},
		{github + "GITHUB_REF_NAME=12/merge;GITHUB_HEAD_REF=fix", "e2e||fix|0|7"},
		{github + "GITHUB_REF_NAME=v1;GITHUB_REF_TYPE=tag", "e2e|||0|7"},
		{gitlab + "CI_JOB_NAME=e2e 2/4;CI_NODE_INDEX=2;CI_NODE_TOTAL=4;CI_COMMIT_BRANCH=main", "e2e|2/4|main|0|7"},
		{gitlab + "CI_JOB_NAME=e2e: [firefox];CI_NODE_INDEX=2;CI_NODE_TOTAL=4", "e2e: [firefox]|||0|7"},
		{gitlab + "CI_JOB_NAME=e2e;CI_NODE_TOTAL=1;CI_MERGE_REQUEST_SOURCE_BRANCH_NAME=fix", "e2e||fix|0|7"},
		{gitlab + "CI_JOB_NAME=e2e;CI_COMMIT_TAG=v1;CI_COMMIT_REF_NAME=v1", "e2e|||0|7"},
		{jenkins + "JOB_NAME=shop;STAGE_NAME=e2e;GIT_BRANCH=origin/main", "e2e||main|0|7"},
		{jenkins + "JOB_NAME=team/shop/PR-3;BRANCH_NAME=PR-3;CHANGE_BRANCH=fix;BUILD_TAG=j-7", "team/shop||fix|0|j-7"},
		{buildkite + "BUILDKITE_LABEL=Node 20", "Node 20||main|1|7"},
		{buildkite + second + "BUILDKITE_LABEL=Node 20 tests 1", "Node 20 tests|2/4|main|1|7"},
		{buildkite + second + "BUILDKITE_LABEL=:k6: e2e (2/4) on arm64", ":k6: e2e on arm64|2/4|main|1|7"},
		{buildkite + second + "BUILDKITE_LABEL=e2e 1;BUILDKITE_STEP_KEY=browser", "browser|2/4|main|1|7"},
		{circle + "CIRCLE_NODE_INDEX=0;CIRCLE_NODE_TOTAL=3", "e2e|1/3|main|0|7"},
		{circle + "CIRCLE_NODE_INDEX=0;CIRCLE_NODE_TOTAL=1", "e2e||main|0|7"},
		{circle + "CIRCLE_NODE_INDEX=9;CIRCLE_NODE_TOTAL=3", "e2e||main|0|7"},
	} {
		id := Identify(Given{}, environment(c[0]))
		shard := cmp.Or(id.Shard, &report.Shard{})
		got := fmt.Sprintf("%s|%s|%s|%d|%s", id.NamePrefix, shard, id.CI.Branch, id.CI.Attempt, id.CI.PipelineRun)
		if got != c[1] {
			t.Errorf("%s: got %s, want %s", c[0], got, c[1])
		}
	}
	if id := Identify(Given{}, environment("CI=true")); id != (report.Identity{}) {
		t.Errorf("an unknown system gave %+v", id)
	}
}

func TestTheUsersWordComesFirst(t *testing.T) {
	env := environment("CIRCLECI=true;CIRCLE_JOB=e2e;CIRCLE_NODE_INDEX=0;CIRCLE_NODE_TOTAL=3")
	given := Given{Matrix: "firefox", Command: []string{"jest", "--shard=2/3"}}
	if id := Identify(given, env); id.NamePrefix != "e2e (firefox)" || id.Shard.Index != 2 {
		t.Errorf("got %+v", id)
	}
	given.Shard = report.Shard{Index: 3, Total: 3}
	if id := Identify(given, env); id.Shard.Index != 3 {
		t.Errorf("got the shard %s", id.Shard)
	}
}

func TestPullRequestsAndTagsAreNotOnTheMainBranch(t *testing.T) {
	for variables, want := range map[string]bool{
		"GITHUB_RUN_ID=7;GITHUB_REF_NAME=main":                           true,
		"GITHUB_RUN_ID=7":                                                true,
		"GITHUB_RUN_ID=7;GITHUB_HEAD_REF=main":                           false,
		"GITHUB_RUN_ID=7;GITHUB_REF_NAME=v1;GITHUB_REF_TYPE=tag":         false,
		"GITLAB_CI=true;CI_MERGE_REQUEST_SOURCE_BRANCH_NAME=main":        false,
		"JENKINS_URL=u;CHANGE_ID=3;CHANGE_BRANCH=main":                   false,
		"BUILDKITE=1;BUILDKITE_BRANCH=main;BUILDKITE_PULL_REQUEST=false": true,
		"BUILDKITE=1;BUILDKITE_BRANCH=main;BUILDKITE_PULL_REQUEST=3":     false,
		"CIRCLECI=true;CIRCLE_TAG=v1":                                    false,
	} {
		if ci := Identify(Given{}, environment(variables)).CI; ci.IsOn("main") != want {
			t.Errorf("%s: got %+v", variables, ci)
		}
	}
}

func TestAListOfCommandsIsNamedByItsShell(t *testing.T) {
	env := environment("GITHUB_RUN_ID=7;GITHUB_JOB=e2e")
	for script, want := range map[string]string{
		"npm ci && npm test": "e2e: bash", "npm ci\nnpm test": "e2e: bash", "npm test \\\n --silent\n": "",
	} {
		if got := Identify(Given{Command: []string{"/bin/bash", "-ec", script}}, env).Name; got != want {
			t.Errorf("%q: got %q, want %q", script, got, want)
		}
	}
}

func TestTheCommandsOwnShard(t *testing.T) {
	for script, want := range map[string]string{
		"npx playwright test --shard=2/4":       "2/4",
		"npm test -- --shard 2/4; echo done":    "2/4",
		"jest \\\n --shard \\\n '2/4'":          "2/4",
		`vitest --shard="$PART/${PARTS}"`:       "3/5",
		"jest --shard=1/2 && jest --shard=2/2":  "",
		"for i in 1 2; do jest --shard=$i/2":    "",
		"jest --shard=0/2":                      "",
		"jest --shard":                          "",
		"mongod --shardsvr --no-shard=1/2 test": "",
	} {
		got := shardArgument([]string{"bash", "-c", script}, environment("PART=3;PARTS=5"))
		if cmp.Or(got, &report.Shard{}).String() != want {
			t.Errorf("%q: got %v, want %q", script, got, want)
		}
	}
}
