package docs_test

import (
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
)

type step struct {
	Run, Uses string
	With      map[string]string
}

// pipelineScript joins the commands of GitHub's steps, or of GitLab's jobs.
// Unknown keys are errors, since commands below them would go untested.
func pipelineScript(t *testing.T, recipe string) string {
	t.Helper()
	decoder := yaml.NewDecoder(strings.NewReader(recipe))
	decoder.KnownFields(true)
	var pipeline struct {
		// test/containers runs the steps in such a container.
		Container struct {
			Image, Options string
			Volumes        []string
		}
		Steps []struct {
			step   `yaml:",inline"`
			ID, If string
			Env    map[string]string
		}
		Jobs map[string]struct {
			Script    []string
			Artifacts struct {
				When  string
				Paths []string
			}
		} `yaml:",inline"`
	}
	must(t, decoder.Decode(&pipeline))

	var lines []string
	for _, s := range pipeline.Steps {
		if s.Uses != "" && !strings.HasPrefix(s.Uses, "actions/") {
			lines = append(lines, actionCommand(t, s.With, recipe))
		}
		lines = append(lines, s.Run)
	}
	for _, job := range pipeline.Jobs {
		lines = slices.Concat(lines, job.Script, artifactChecks(job.Artifacts.Paths))
	}
	return script(t, lines)
}

// actionCommand returns what a runner does for a step that uses brood's action.
func actionCommand(t *testing.T, with map[string]string, recipe string) string {
	t.Helper()
	var action struct {
		Inputs  map[string]struct{ Default string }
		Outputs map[string]any
		Runs    struct {
			Steps []struct {
				Run string
				Env map[string]string
			}
		}
	}
	must(t, yaml.Unmarshal([]byte(read(t, "action.yml")), &action))
	for _, name := range captures(regexp.MustCompile(`\.outputs\.([\w-]+)`), recipe) {
		if action.Outputs[name] == nil {
			t.Errorf("the action has no output %q", name)
		}
	}
	given := map[string]string{"brood": "brood"} // test/action covers the default, which builds brood.
	maps.Copy(given, with)
	values := map[string]string{}
	for name, input := range action.Inputs {
		value, ok := given[name]
		if !ok {
			value = input.Default
		}
		values["${{ inputs."+name+" }}"] = value
		delete(given, name)
	}
	if len(given) > 0 {
		t.Errorf("the action has no inputs %v", given)
	}
	var exports []string
	for variable, expression := range action.Runs.Steps[0].Env {
		exports = append(exports, variable+"='"+strings.ReplaceAll(values[expression], "'", `'\''`)+"'")
	}
	return fmt.Sprintf("(export %s; %s)", strings.Join(exports, " "), action.Runs.Steps[0].Run)
}

// checkRunnerMount accepts a runner's settings only if they mount the agent's directory.
// They have no command to run here, but test/containers runs a job with their mounts.
func checkRunnerMount(t *testing.T, page, settings string) {
	t.Helper()
	dir := path.Dir(socket)
	if page != "docs/ci.md" || !regexp.MustCompile(dir+`[":,]`).MatchString(settings) {
		t.Errorf("only the settings in docs/ci.md that mount %s can be checked, not:\n%s", dir, settings)
	}
}

func jenkinsScript(t *testing.T, recipe string) string {
	t.Helper()
	lines := captures(regexp.MustCompile(`(?m)^\s*sh '([^'\\]+)'$`), recipe)
	if len(lines) != len(regexp.MustCompile(`\bsh[ (]`).FindAllString(recipe, -1)) {
		t.Fatal("write each step on a line of its own, as sh 'COMMAND'")
	}
	for _, list := range captures(regexp.MustCompile(`artifacts: '([^']+)'`), recipe) {
		lines = append(lines, artifactChecks(strings.Split(list, ", "))...)
	}
	return script(t, lines)
}

func artifactChecks(paths []string) (lines []string) {
	for _, path := range paths {
		lines = append(lines, "test -s "+path)
	}
	return lines
}

// script joins a recipe's lines. The test fails if none of them uses brood.
func script(t *testing.T, lines []string) string {
	t.Helper()
	all := strings.Join(lines, "\n")
	if !strings.Contains(all, "brood") {
		t.Fatal("found no use of brood in this recipe")
	}
	return all
}
