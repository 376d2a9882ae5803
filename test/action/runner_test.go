// Package action_test runs the GitHub Action, the hooks and the recipes of docs/ci.md as their runners would.
package action_test

import (
	"errors"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/brood/brood/internal/testkit"
)

// TestMain raises the default for -parallel, so that tests which only wait for a timer hold up no others.
func TestMain(m *testing.M) {
	_ = flag.Set("test.parallel", strconv.Itoa(runtime.GOMAXPROCS(0)+22))
	m.Run()
}

// metadata is the content of action.yml.
type metadata struct {
	Inputs  map[string]struct{ Default string }
	Outputs map[string]struct{ Value string }
	Runs    struct{ Steps []stepDefinition }
}

// A stepDefinition is a step of a workflow, or of the action.
type stepDefinition struct {
	ID, If, Uses, Shell, Run string
	With, Env                map[string]string
}

func readMetadata(t *testing.T) (action metadata) {
	t.Helper()
	must(t, yaml.Unmarshal([]byte(read(t, filepath.Join(testkit.RepoRoot(t), "action.yml"))), &action))
	return action
}

type inputs map[string]string

// variables holds the values of GitHub's expressions, by names such as "inputs.run".
type variables map[string]string

// inputVariables returns the action's inputs, with their defaults.
func (action metadata) inputVariables(t *testing.T, with inputs) variables {
	t.Helper()
	v := variables{}
	for name, input := range action.Inputs {
		v["inputs."+name] = input.Default
	}
	for name, value := range with {
		if _, exists := action.Inputs[name]; !exists {
			t.Fatalf("the action has no input %q", name)
		}
		v["inputs."+name] = value
	}
	return v
}

var expression = regexp.MustCompile(`\$\{\{ ([\w.-]+) \}\}`)

// expand replaces the expressions in a text. As on GitHub, an unknown name is empty.
func (v variables) expand(text string) string {
	return expression.ReplaceAllStringFunc(text, func(found string) string {
		return v[expression.FindStringSubmatch(found)[1]]
	})
}

func (v variables) environment(step stepDefinition) (env []string) {
	for name, value := range step.Env {
		env = append(env, name+"="+v.expand(value))
	}
	return env
}

// A step is the first step of one use of the action.
type step struct {
	*exec.Cmd
	t               *testing.T
	workspace, temp string
}

// newStep prepares a step whose directories belong to uid. Its copy of the action has only the
// scripts, so a test that builds brood must point GITHUB_ACTION_PATH at the checkout.
func newStep(t *testing.T, uid int, with inputs) *step {
	t.Helper()
	s := &step{t: t, workspace: testkit.UserTempDir(t, uid), temp: testkit.UserTempDir(t, uid)}
	actionPath := filepath.Join(s.temp, "the action")
	scripts := os.DirFS(filepath.Join(testkit.RepoRoot(t), "deploy/action"))
	must(t, os.CopyFS(filepath.Join(actionPath, "deploy/action"), scripts))

	action := readMetadata(t)
	definition := action.Runs.Steps[0]
	files := map[string]string{"step.sh": definition.Run, "summary": "earlier text\n", "output": "", "log": ""}
	for name, content := range files {
		must(t, os.WriteFile(s.path(name), []byte(content), 0o644))
		must(t, os.Chown(s.path(name), uid, uid))
	}
	s.Cmd = testkit.Command(t, "bash", "--noprofile", "--norc", "-eo", "pipefail", s.path("step.sh"))
	s.Dir = s.workspace
	s.Env = []string{
		"PATH=/usr/bin:/bin", "BROOD_SOCKET=" + s.path("no-agent.sock"),
		"CI=true", "GITHUB_ACTIONS=true", "RUNNER_OS=Linux", "RUNNER_TEMP=" + s.temp,
		"GITHUB_WORKSPACE=" + s.workspace, "GITHUB_ACTION_PATH=" + actionPath,
		"GITHUB_STEP_SUMMARY=" + s.path("summary"), "GITHUB_OUTPUT=" + s.path("output"),
		"GITHUB_REPOSITORY=example/shop", "GITHUB_JOB=e2e", "GITHUB_RUN_ID=7", "GITHUB_SHA=0123abc",
	}
	s.Env = append(s.Env, action.inputVariables(t, with).environment(definition)...)
	log, err := os.OpenFile(s.path("log"), os.O_WRONLY|os.O_APPEND, 0)
	must(t, err)
	t.Cleanup(func() { _ = log.Close() })
	s.Stdout, s.Stderr = log, log
	return s
}

func (s *step) path(name string) string { return filepath.Join(s.temp, name) }
func (s *step) log() string             { return read(s.t, s.path("log")) }
func (s *step) summary() string         { return read(s.t, s.path("summary")) }

// reports counts brood's reports in the job summary.
func (s *step) reports() int { return strings.Count(s.summary(), "### brood: ") }

// finish starts the step unless it runs already, waits for it, and checks its exit status.
func (s *step) finish(status int) {
	s.t.Helper()
	if s.Process == nil {
		must(s.t, s.Start())
	}
	err := s.Wait()
	if _, exited := errors.AsType[*exec.ExitError](err); !exited {
		must(s.t, err)
	}
	if got := s.ProcessState.ExitCode(); got != status {
		s.t.Fatalf("status %d, want %d\n%s", got, status, s.log())
	}
}

// output evaluates one of the action's outputs.
func (s *step) output(name string) string {
	s.t.Helper()
	action := readMetadata(s.t)
	for line := range strings.SplitSeq(read(s.t, s.path("output")), "\n") {
		key, value, _ := strings.Cut(line, "=")
		if action.Outputs[name].Value == "${{ steps."+action.Runs.Steps[0].ID+".outputs."+key+" }}" {
			return value
		}
	}
	s.t.Fatalf("the output %q was not set", name)
	return ""
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return string(data)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
