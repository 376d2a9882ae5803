//go:build act

package action_test

import (
	"os"
	"path/filepath"
	"regexp"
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
      env: {FILES: "${{ inputs.path }}"}
      run: until cp $FILES "$ARTIFACTS"; do sleep 0.1; done
`

// summaryInActsLog matches a step's summary. act prints that of an action's step a second time, for the action.
var summaryInActsLog = regexp.MustCompile(`(?s)Summary - ### brood: .*?\n\[workflow`)

// copyAction returns a copy of what the action needs, since act would copy the checkout's caches too.
func copyAction(t *testing.T) string {
	t.Helper()
	dir := testkit.TempDir(t)
	cp := testkit.Command(t, "cp", "-R",
		"action.yml", "deploy", "go.mod", "go.sum", "bpf", "cmd", "internal", "procfs", dir)
	cp.Dir = testkit.RepoRoot(t)
	must(t, cp.Run())
	return dir
}

// An act runs workflows on this machine, with no Docker.
type act struct {
	action, event string
	env           []string
}

// run runs the steps of a recipe as a workflow's one job. Artifacts are copied to the job's directory.
func (a act) run(j *job, recipe string) {
	must(j.t, os.MkdirAll(j.file("project/upload"), 0o755))
	j.write("project/upload/action.yml", uploadAction)
	workflow := j.write("workflow.yml", "on: [push, pull_request]\njobs:\n  test:\n    runs-on: ubuntu-latest\n    "+
		strings.ReplaceAll(recipe, "\n", "\n    "))
	cmd := testkit.Command(j.t, testkit.NeedProgram(j.t, "act"), a.event, "--directory", j.file("project"),
		"--workflows", workflow, "--eventpath", j.write("event.json", `{"ref": "refs/heads/main"}`),
		"--platform", "ubuntu-latest=-self-hosted", "--container-daemon-socket", "-", "--no-cache-server",
		"--local-repository", actionName+"="+a.action,
		"--local-repository", "actions/upload-artifact@v4="+j.file("project/upload"))
	cmd.Env = append([]string{"HOME=" + j.workspace, "ACT_DISABLE_VERSION_CHECK=1", "ARTIFACTS=" + j.workspace}, a.env...)
	j.reports = func() string { return summaryInActsLog.FindString(j.log()) }
	j.run(cmd, func(s *shell) { must(j.t, syscall.Kill(s.pid, syscall.SIGINT)) })
	if !j.exists("ready") && strings.Contains(j.log(), "abandoned.sh") {
		j.t.Errorf("the action's second step ran after a first that had reported:\n%s", j.log())
	}
}

// goSettings lets the action build brood from the caches that the tests were built from.
func goSettings(t *testing.T, m machine) []string {
	t.Helper()
	out, err := testkit.Command(t, "go", "env", "GOROOT", "GOCACHE", "GOMODCACHE").Output()
	must(t, err)
	dirs := strings.Split(string(out), "\n")
	return []string{"PATH=" + m.path + ":" + filepath.Join(dirs[0], "bin"), "GOCACHE=" + dirs[1], "GOMODCACHE=" + dirs[2]}
}

// act dials out when it starts, so the test has a network with only loopback.
func TestUnderAct(t *testing.T) {
	if !testkit.InPIDNamespace(t, "--net") {
		return
	}
	m := newMachine(t)
	a := act{action: copyAction(t), event: "pull_request", env: goSettings(t, m)}
	test := func(name, tests string, body func(*job)) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			body(m.newJob(t, tests))
		})
	}

	test("the action builds brood", "passes", func(j *job) {
		j.wantReport(recipe{text: plainAction, run: a.run}, "exited 0", "from BPF")
		j.wantStatus(0)
	})
	for _, r := range readRecipes(t) {
		if !strings.HasPrefix(r.text, "steps:") {
			continue
		}
		r.run = a.run
		// To build brood once is enough.
		r.text = strings.Replace(r.text, "    with:\n      run:", "    with:\n      brood: brood\n      run:", 1)
		// wantUpload checks what the action's outputs name, which its recipe uploads however the job ends.
		wantUpload := func(j *job, phrase string) {
			uploaded := j.artifacts([]string{"report.json", "report.html"})
			if strings.Contains(r.text, actionName) && !strings.Contains(uploaded, phrase) {
				j.t.Errorf("want %q in the uploaded report:\n%s\nThe log:\n%s", phrase, uploaded, j.log())
			}
		}
		test("passes/"+r.name, "passes", func(j *job) {
			j.wantReport(r, "exited 0")
			j.wantStatus(0)
			wantUpload(j, "exited 0")
		})
		test("leaks/"+r.name, "leaks", func(j *job) {
			j.wantReport(r, "(?s)#### Leaks.*ended by brood")
			wantUpload(j, "a gate failed")
			if gated := strings.Contains(r.text, "--fail-on-leak"); gated != strings.Contains(j.log(), "exit status 123") {
				j.t.Errorf("a step should fail only if it has a gate for leaks:\n%s", j.log())
			}
		})
		test("times out/"+r.name, "hangs", func(j *job) {
			j.wantReport(recipe{text: withShortTimeout(j.t, r.text), run: r.run}, "timed out")
			j.wantStatus(1)
			wantUpload(j, "timed out")
		})
		if strings.Contains(r.text, actionName) {
			// act cancels a step with KILL to its shell, and closes its summary. In the other recipes the shell is brood.
			test("is cancelled/"+r.name, "hangs", func(j *job) {
				j.cancel = true
				r.run(j, r.text)
				wantUpload(j, "Stopped at")
			})
		}
		if strings.Contains(r.text, "brood-baseline") {
			test("keeps a baseline/"+r.name, "passes", func(j *job) {
				j.wantReport(recipe{text: r.text, run: act{a.action, "push", a.env}.run}, "exited 0")
				if j.render("job.json") == "" {
					j.t.Errorf("no baseline was uploaded:\n%s", j.log())
				}
			})
		}
	}
}
