package action_test

import (
	"fmt"
	"maps"
	"os"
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
		case !g.holds(step.If, v), strings.HasPrefix(step.Uses, "actions/checkout@"):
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
func (g *github) holds(condition string, v variables) bool {
	if !strings.Contains(condition, "()") {
		condition = strings.TrimSuffix("success() && "+condition, " && ")
	}
	known := map[string]bool{
		"always()": true, "cancelled()": g.cancelled, "success()": g.status == 0 && !g.cancelled,
		"github.event_name == 'pull_request'": true, "github.ref == 'refs/heads/main'": false,
	}
	for term := range strings.SplitSeq(condition, " && ") {
		term, negated := strings.CutPrefix(term, "!")
		value, ok := known[term]
		if strings.HasPrefix(term, "steps.") {
			value = v[term] != ""
		} else if !ok {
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
	action := readMetadata(g.t)
	v := action.inputVariables(g.t, all)
	g.runSteps(action.Runs.Steps, v)
	outputs := map[string]string{}
	for name, output := range action.Outputs {
		outputs[name] = v.expand(output.Value)
	}
	return outputs
}

func (g *github) runScript(step stepDefinition, v variables) map[string]string {
	g.steps++
	for _, kind := range []string{"summary", "output"} {
		must(g.t, os.WriteFile(g.stepFile(kind), nil, 0o644))
	}
	must(g.t, os.WriteFile(g.stepFile("script"), []byte(v.expand(step.Run)), 0o644))
	argv := map[string]string{"": "bash -e", "bash": "bash --noprofile --norc -e -o pipefail"}[step.Shell]
	if g.inContainer && step.Shell == "" {
		argv = "sh -e"
	}
	words := append(strings.Fields(argv), g.stepFile("script"))
	cmd := testkit.Command(g.t, words[0], words[1:]...)
	cmd.Env = append(v.environment(step),
		"RUNNER_OS=Linux", "RUNNER_TEMP="+g.workspace, "GITHUB_WORKFLOW=ci", "GITHUB_ACTION_PATH="+testkit.RepoRoot(g.t),
		"GITHUB_STEP_SUMMARY="+g.stepFile("summary"), "GITHUB_OUTPUT="+g.stepFile("output"))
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
	outputs := map[string]string{}
	for line := range strings.Lines(read(g.t, g.stepFile("output"))) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		outputs[name] = value
	}
	return outputs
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
