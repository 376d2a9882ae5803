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
	Outputs map[string]any
	Runs    struct{ Main, Post string }
}

// A stepDefinition is a step of a workflow.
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

// environment returns the variables by which a runner passes the inputs, with their defaults.
func (action metadata) environment(t *testing.T, with inputs, v variables) (env []string) {
	t.Helper()
	for name := range with {
		if _, exists := action.Inputs[name]; !exists {
			t.Fatalf("the action has no input %q", name)
		}
	}
	for name, input := range action.Inputs {
		value, given := with[name]
		if !given {
			value = v.expand(input.Default)
		}
		env = append(env, "INPUT_"+strings.ToUpper(name)+"="+value)
	}
	return env
}

// readPairs parses a file such as GITHUB_OUTPUT.
func readPairs(t *testing.T, path string) map[string]string {
	t.Helper()
	pairs := map[string]string{}
	for line := range strings.Lines(read(t, path)) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		pairs[name] = value
	}
	return pairs
}

var expression = regexp.MustCompile(`\$\{\{ ([\w.()-]+) \}\}`)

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

// A step is the main step of one use of the action.
type step struct {
	*exec.Cmd
	t               *testing.T
	workspace, temp string
}

// newStep prepares a step whose directories belong to uid. Its copy of the action has none of brood's source.
func newStep(t *testing.T, uid int, with inputs) *step {
	t.Helper()
	s := &step{t: t, workspace: testkit.UserTempDir(t, uid), temp: testkit.UserTempDir(t, uid)}
	repo := testkit.RepoRoot(t)
	must(t, os.CopyFS(s.path("the action/deploy/action"), os.DirFS(filepath.Join(repo, "deploy/action"))))

	action := readMetadata(t)
	files := map[string]string{"summary": "earlier text\n", "output": "", "state": "", "path": "", "log": ""}
	for _, name := range []string{"action.yml", "go.mod"} {
		files["the action/"+name] = read(t, filepath.Join(repo, name))
	}
	for name, content := range files {
		must(t, os.WriteFile(s.path(name), []byte(content), 0o644))
		must(t, os.Chown(s.path(name), uid, uid))
	}
	s.Cmd = testkit.Command(t, testkit.NeedProgram(t, "node"), s.path("the action/"+action.Runs.Main))
	s.Dir = s.workspace
	s.Env = []string{
		"PATH=/usr/bin:/bin", "BROOD_SOCKET=" + s.path("no-agent.sock"),
		"CI=true", "GITHUB_ACTIONS=true", "RUNNER_OS=Linux", "RUNNER_TEMP=" + s.temp,
		"GITHUB_WORKSPACE=" + s.workspace, "GITHUB_STATE=" + s.path("state"), "GITHUB_PATH=" + s.path("path"),
		"GITHUB_STEP_SUMMARY=" + s.path("summary"), "GITHUB_OUTPUT=" + s.path("output"),
		"GITHUB_REPOSITORY=example/shop", "GITHUB_JOB=e2e", "GITHUB_RUN_ID=7", "GITHUB_SHA=0123abc",
	}
	s.Env = append(s.Env, action.environment(t, with, nil)...)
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

// output returns one of the action's outputs.
func (s *step) output(name string) string {
	s.t.Helper()
	value := readPairs(s.t, s.path("output"))[name]
	if value == "" || readMetadata(s.t).Outputs[name] == nil {
		s.t.Fatalf("the output %q was not set, or not declared", name)
	}
	return value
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
