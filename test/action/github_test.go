package action_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/brood/brood/internal/testkit"
	"github.com/brood/brood/internal/testkit/broodtest"
)

// A githubJob is what a recipe shows of a workflow's job.
type githubJob struct {
	Container *struct {
		Image, Options string
		Volumes        []string
	}
	Steps []stepDefinition
}

// A github imitates GitHub's runner for one job of a pull request.
type github struct {
	*job
	inContainer, cancelled bool
	// summary has the summaries of the finished steps, which the runner reads when each ends.
	summary string
	steps   int
	// posts has the post steps that are still to run.
	posts []func()
}

func runOnGitHub(j *job, recipe string) {
	var definition githubJob
	decode(j.t, recipe, &definition)
	g := &github{job: j, inContainer: definition.Container != nil}
	if g.inContainer && !slices.Contains(definition.Container.Volumes, "/run/brood:/run/brood:ro") {
		j.env = append(j.env, "BROOD_SOCKET=none")
	}
	j.reports = func() string { return g.summary + read(j.t, g.stepFile("summary")) }
	g.runSteps(definition.Steps, variables{})
	for _, post := range slices.Backward(g.posts) {
		post()
	}
	j.reports = func() string { return g.summary }
}

// runAsGitHubStep runs a shell command that leaves its report in the workspace.
func runAsGitHubStep(j *job, command string) {
	j.reports = func() string { return j.render("job.json") }
	(&github{job: j}).runSteps([]stepDefinition{{Run: command}}, variables{})
}

func (g *github) stepFile(kind string) string { return g.file(fmt.Sprint(kind, g.steps)) }

func (g *github) runSteps(steps []stepDefinition, v variables) {
	for _, step := range steps {
		var outputs map[string]string
		switch {
		case !g.holds(step.If), strings.HasPrefix(step.Uses, "actions/checkout@"):
		case strings.HasPrefix(step.Uses, "actions/upload-artifact@"):
			for path := range strings.Lines(step.With["path"]) {
				if _, err := os.Stat(v.expand(strings.TrimSpace(path))); err != nil {
					g.t.Errorf("the artifact %q is missing: %v", path, err)
				}
			}
		case step.Uses == actionName:
			outputs = g.runAction(step.With)
		case step.Uses == "":
			outputs = g.runScript(step, v)
		default:
			g.t.Fatalf("this runner does not know %s", step.Uses)
		}
		for name, value := range outputs {
			v["steps."+step.ID+".outputs."+name] = value
		}
	}
}

// holds evaluates a condition whose terms are joined by &&.
func (g *github) holds(condition string) bool {
	if !strings.Contains(condition, "()") {
		condition = strings.TrimSuffix("success() && "+condition, " && ")
	}
	known := map[string]bool{
		"always()": true, "cancelled()": g.cancelled, "success()": g.status == 0 && !g.cancelled,
	}
	for term := range strings.SplitSeq(condition, " && ") {
		term, negated := strings.CutPrefix(term, "!")
		value, ok := known[term]
		if !ok {
			g.t.Fatalf("this runner cannot evaluate %q", term)
		}
		if value == negated {
			return false
		}
	}
	return true
}

func (g *github) runAction(with inputs) map[string]string {
	all := inputs{"brood": "brood"} // TestBuildsBrood covers the default.
	maps.Copy(all, with)
	action, node := readMetadata(g.t), testkit.NeedProgram(g.t, "node")
	env := action.environment(g.t, all, nil)
	g.beginStep()
	outputs := g.runProgram([]string{node, filepath.Join(testkit.RepoRoot(g.t), action.Runs.Main)}, env)
	for name, value := range readPairs(g.t, g.stepFile("state")) {
		env = append(env, "STATE_"+name+"="+value)
	}
	g.posts = append(g.posts, func() {
		g.beginStep()
		g.runProgram([]string{node, filepath.Join(testkit.RepoRoot(g.t), action.Runs.Post)}, env)
	})
	return outputs
}

func (g *github) beginStep() {
	g.steps++
	for _, kind := range []string{"summary", "output", "state", "path"} {
		must(g.t, os.WriteFile(g.stepFile(kind), nil, 0o644))
	}
}

func (g *github) runScript(step stepDefinition, v variables) map[string]string {
	g.beginStep()
	must(g.t, os.WriteFile(g.stepFile("script"), []byte(v.expand(step.Run)), 0o644))
	argv := map[string]string{"": "bash -e", "bash": "bash --noprofile --norc -e -o pipefail"}[step.Shell]
	if g.inContainer && step.Shell == "" {
		argv = "sh -e"
	}
	return g.runProgram(append(strings.Fields(argv), g.stepFile("script")), v.environment(step))
}

// runProgram runs the step that has just been begun, and returns its outputs.
func (g *github) runProgram(argv, env []string) map[string]string {
	cmd := testkit.Command(g.t, argv[0], argv[1:]...)
	cmd.Env = append(slices.Clone(env), "RUNNER_TEMP="+g.workspace, "GITHUB_WORKFLOW=ci",
		"GITHUB_STEP_SUMMARY="+g.stepFile("summary"), "GITHUB_OUTPUT="+g.stepFile("output"),
		"GITHUB_STATE="+g.stepFile("state"), "GITHUB_PATH="+g.stepFile("path"))
	g.run(cmd, func(s *shell) {
		g.cancelled = true
		if g.inContainer {
			s.abandoned = true // The runner signals `docker exec`, which exits and passes nothing on.
			return
		}
		cancelGitHubStep(s.pid, s.exited)
		g.giveUpOn(s)
	})

	g.summary += read(g.t, g.stepFile("summary"))
	return readPairs(g.t, g.stepFile("output"))
}

// cancelGitHubStep signals only the step's shell.
func cancelGitHubStep(pid int, exited <-chan struct{}) {
	_ = syscall.Kill(pid, syscall.SIGINT)
	if !happensWithin(exited, 7500*time.Millisecond) {
		_ = syscall.Kill(pid, syscall.SIGTERM)
	}
}

// runWithGitHubHooks runs one step between the hooks, below a copy of bash with the name of GitHub's worker.
func runWithGitHubHooks(j *job, step string) {
	summary := j.write("summary", "")
	j.reports = func() string { return read(j.t, summary) }
	j.write("step", "echo $$ >step.pid\n"+step)
	worker := broodtest.Copy(j.t, testkit.NeedProgram(j.t, "bash"), "Runner.Worker")
	const steps = `bash -e "$0/job-started.sh"; bash -e step; bash -e "$0/job-completed.sh"; exit`
	cmd := testkit.Command(j.t, worker, "-c", steps, j.hooks)
	cmd.Env = []string{
		"GITHUB_RUN_ID=" + j.workspace, "GITHUB_STEP_SUMMARY=" + summary,
		hookSetting(j.t, "github.sh", `(BROOD_STOP_FLAGS=.*)`),
	}
	j.run(cmd, func(s *shell) {
		pid, err := strconv.Atoi(strings.TrimSpace(read(j.t, j.file("step.pid"))))
		must(j.t, err)
		cancelGitHubStep(pid, s.exited)
	})
}
