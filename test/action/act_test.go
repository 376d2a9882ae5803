//go:build act

package action_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/brood/brood/internal/testkit"
)

// uploadAction stands in for actions/upload-artifact, which act would download.
// It waits for its files, since act gives a cancelled step no time to write them.
const uploadAction = `
inputs: {name: {}, path: {}}
runs:
  using: composite
  steps:
    - if: always()
      shell: bash
      env: {NAME: "${{ inputs.name }}", FILES: "${{ inputs.path }}"}
      run: mkdir -p "$ARTIFACTS/$NAME"; until cp $FILES "$ARTIFACTS/$NAME"; do sleep 0.1; done
`

// downloadAction stands in for actions/download-artifact, which gives each artifact a folder.
const downloadAction = `
inputs: {pattern: {}, path: {}}
runs:
  using: composite
  steps:
    - shell: bash
      env: {PATTERN: "${{ inputs.pattern }}", INTO: "${{ inputs.path }}"}
      run: mkdir -p "$INTO"; cp -R "$ARTIFACTS"/$PATTERN "$INTO"
`

// summaryInActsLog matches a step's summary, and the name of its job.
var summaryInActsLog = regexp.MustCompile(`(?s)/([\w-]+) *\][^\n]*Summary - \s*(### brood: .*?)\n\[workflow`)

// summaries returns the steps' summaries of the jobs whose names begin with a prefix.
func (j *job) summaries(prefix string) (all string) {
	// The match of one summary must leave the start of the next line to another.
	log := strings.ReplaceAll(j.log(), "\n[workflow", "\n[workflow\n[workflow")
	for _, match := range summaryInActsLog.FindAllStringSubmatch(log, -1) {
		if strings.HasPrefix(match[1], prefix) {
			all += match[2] + "\n"
		}
	}
	return all
}

// copyAction returns a copy of the action with more of the checkout, since act would copy its caches too.
func copyAction(t *testing.T, more ...string) string {
	t.Helper()
	dir := testkit.TempDir(t)
	cp := testkit.Command(t, "cp", slices.Concat([]string{"-R", "action.yml", "deploy"}, more, []string{dir})...)
	cp.Dir = testkit.RepoRoot(t)
	must(t, cp.Run())
	return dir
}

// actionWithBrood returns a copy of the action that takes the brood on the PATH, since to build it once is enough.
func actionWithBrood(t *testing.T) string {
	t.Helper()
	dir := copyAction(t)
	emptyDefault := regexp.MustCompile(`(?s)(\n  brood:.*?default: )""`)
	metadata := emptyDefault.ReplaceAllString(read(t, dir+"/action.yml"), "${1}brood")
	must(t, os.WriteFile(dir+"/action.yml", []byte(metadata), 0o644))
	return dir
}

// An act runs workflows on this machine, with no Docker.
type act struct {
	action, event string
	env           []string
}

// run runs a workflow, or the steps of a recipe as a workflow's one job. Artifacts go to the job's folder "artifacts".
func (a act) run(j *job, recipe string) {
	if strings.HasPrefix(recipe, "steps:") {
		recipe = "on: [push, pull_request]\njobs:\n  test:\n    runs-on: ubuntu-latest\n    " +
			strings.ReplaceAll(recipe, "\n", "\n    ")
	}
	args := []string{
		a.event, "--directory", j.file("project"), "--workflows", j.write("workflow.yml", recipe),
		"--eventpath", j.write("event.json", `{"ref": "refs/heads/main"}`), "--secret", "GITHUB_TOKEN=unused",
		"--platform", "ubuntu-latest=-self-hosted", "--container-daemon-socket", "-", "--no-cache-server",
		"--local-repository", actionName + "=" + a.action,
	}
	for name, metadata := range map[string]string{"upload": uploadAction, "download": downloadAction} {
		must(j.t, os.MkdirAll(j.file("project/"+name), 0o755))
		j.write("project/"+name+"/action.yml", metadata)
		args = append(args, "--local-repository", "actions/"+name+"-artifact@v4="+j.file("project/"+name))
	}
	cmd := testkit.Command(j.t, testkit.NeedProgram(j.t, "act"), args...)
	cmd.Env = append([]string{"HOME=" + j.workspace, "ACT_DISABLE_VERSION_CHECK=1", "ARTIFACTS=" + j.file("artifacts")},
		a.env...)
	j.reports = func() string { return j.summaries("") }
	j.run(cmd, func(s *shell) { must(j.t, syscall.Kill(s.pid, syscall.SIGINT)) })
}

// wantUpload checks what the action's outputs name, if the recipe uploads that.
func (j *job) wantUpload(r recipe, phrase string) {
	j.t.Helper()
	uploaded := j.artifacts([]string{"artifacts/brood-report/report.json", "artifacts/brood-report/report.html"})
	if strings.Contains(r.text, "upload-artifact") && !strings.Contains(uploaded, phrase) {
		j.t.Errorf("want %q in the uploaded report:\n%s\nThe log:\n%s", phrase, uploaded, j.log())
	}
}

// act dials out when it starts, so the test has a network with only loopback.
func TestUnderAct(t *testing.T) {
	if !testkit.InPIDNamespace(t, "--net") {
		return
	}
	m := newMachine(t)
	a := act{action: actionWithBrood(t), event: "pull_request"}
	test := func(name, tests string, body func(*job)) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			body(m.newJob(t, tests))
		})
	}

	test("the action builds brood", "passes", func(j *job) {
		building := act{
			action: copyAction(j.t, "go.mod", "go.sum", "bpf", "cmd", "internal", "procfs"), event: a.event,
			env: append(goCaches(j.t), "PATH="+m.path+":"+filepath.Dir(testkit.NeedProgram(j.t, "go"))),
		}
		j.wantReport(recipe{text: plainAction, run: building.run}, "exited 0", "from BPF")
		j.wantStatus(0)
	})
	for _, r := range readRecipes(t) {
		r.run = a.run
		switch {
		case strings.HasPrefix(r.text, "on:"):
			test("compares shards/"+r.name, "takes 20 20", func(j *job) { a.compareShards(j, r) })
		case needsAct(r.text):
			testWholeJob(test, r)
		case strings.HasPrefix(r.text, "steps:"):
			testCommand(test, r)
		}
	}
}

// A testFunc runs a test whose job has tests that behave as the stand-in for npm does for that word.
type testFunc func(name, tests string, body func(*job))

func testCommand(test testFunc, r recipe) {
	test("passes/"+r.name, "passes", func(j *job) {
		j.wantReport(r, "exited 0")
		j.wantStatus(0)
		j.wantUpload(r, "exited 0")
	})
	test("leaks/"+r.name, "leaks", func(j *job) { j.wantFailedGate(r) })
	test("times out/"+r.name, "hangs", func(j *job) {
		j.wantReport(recipe{text: withShortTimeout(j.t, r.text), run: r.run}, "timed out")
		j.wantStatus(1)
		j.wantUpload(r, "timed out")
	})
	if strings.Contains(r.text, actionName) {
		// act cancels a step with KILL to its process, and closes its summary. In the other recipes that is brood.
		test("is cancelled/"+r.name, "hangs", func(j *job) {
			j.cancel = true
			r.run(j, r.text)
			j.wantUpload(r, "Stopped at")
		})
	}
}

func (j *job) wantFailedGate(r recipe) {
	j.t.Helper()
	j.wantReport(r, "(?s)#### Leaks.*ended by brood")
	j.wantUpload(r, "a gate failed")
	j.wantStatus(1)
	if !strings.Contains(j.log(), "exit status 123") {
		j.t.Errorf("the gate has failed no step:\n%s", j.log())
	}
}

func testWholeJob(test testFunc, r recipe) {
	test("passes/"+r.name, "passes", func(j *job) {
		j.wantReport(r, "exited 0", "Run npm ci", "Run npm test", "the test", "from BPF")
		j.wantStatus(0)
		j.wantUpload(r, "Run npm test")
	})
	test("leaks/"+r.name, "leaks", func(j *job) {
		gated := r
		if !strings.Contains(r.text, "--fail-on-leak") {
			const with = "\n    with: {flags: --fail-on-leak --kill-leaks}"
			gated.text = strings.Replace(r.text, actionName, actionName+with, 1)
		}
		j.wantFailedGate(gated)
	})
	test("is cancelled/"+r.name, "hangs", func(j *job) {
		j.cancel = true
		j.wantReport(r, "the runner cancelled the job", "(?s)Open steps.*Run npm test")
		j.wantUpload(r, "the runner cancelled the job")
	})
}

// compareShards runs a workflow on the main branch, and then for a pull request with the same tests, and for one in
// which a test of the second shard has grown.
func (a act) compareShards(main *job, r recipe) {
	act{action: a.action, event: "push"}.run(main, r.text)
	main.wantStatus(0)
	a.env = []string{"BASELINE=" + main.file("artifacts")}
	for tests, status := range map[string]int{"takes 20 20": 0, "takes 20 120": 1} {
		main.t.Run(tests, func(t *testing.T) {
			t.Parallel()
			j := main.newJob(t, tests)
			a.run(j, r.text)
			j.wantStatus(status)
			comparison := j.summaries("compare")
			hasGrown := regexp.MustCompile(`failed.*test 2`).MatchString(comparison)
			if strings.Count(comparison, "### brood: ") != 1 || !strings.Contains(comparison, "shard 2/2") ||
				hasGrown != (status != 0) {
				t.Errorf("want one comparison of the shards:\n%s\nThe log:\n%s", comparison, j.log())
			}
		})
	}
}
