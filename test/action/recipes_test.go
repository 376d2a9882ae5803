package action_test

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/brood/brood/internal/testkit"
)

const (
	actionName    = "OWNER/brood@COMMIT"
	recipeTimeout = 20 * time.Minute
	// plainAction uses the action with no input but the command.
	plainAction = "steps:\n  - uses: " + actionName + "\n    with: {run: npm test}\n"
)

// A recipe is a CI job, with the imitation of a runner that runs it.
type recipe struct {
	name, text string
	run        func(j *job, text string)
	// hook is set if brood follows the job from outside. It then never learns of a signal.
	hook bool
	// variant is set if the runner differs from another only in how it cancels a job.
	variant bool
}

func readRecipePage(t *testing.T) string {
	t.Helper()
	return read(t, filepath.Join(testkit.RepoRoot(t), "docs/ci.md"))
}

// readRecipes returns the CI jobs that docs/ci.md prints, named by their lines.
func readRecipes(t *testing.T) (recipes []recipe) {
	t.Helper()
	page := readRecipePage(t)
	for _, at := range regexp.MustCompile("(?s)```\\w+\n(.*?)```").FindAllStringSubmatchIndex(page, -1) {
		text := page[at[2]:at[3]]
		add := func(runner string, run func(*job, string)) *recipe {
			name := fmt.Sprintf("line %d on %s", strings.Count(page[:at[2]], "\n"), runner)
			recipes = append(recipes, recipe{name: name, text: text, run: run})
			return &recipes[len(recipes)-1]
		}
		switch {
		case !strings.Contains(text, "brood run") && !strings.Contains(text, "uses:"): // test/docs checks it.
		case needsAct(text):
			add("act", nil)
		case strings.HasPrefix(text, "steps:"), strings.HasPrefix(text, "container:"):
			add("GitHub", runOnGitHub)
		case strings.Contains(text, "docker run"):
			add("GitHub", runAsGitHubStep)
		case strings.Contains(text, "script:"):
			add("GitLab", executor(shellExecutor).runRecipe)
			add("GitLab with su", runThroughSu).variant = true
			add("GitLab with su and setpriv", runThroughSuWithAdvice).variant = true
			add("GitLab with Docker", executor(dockerExecutor).runRecipe).variant = true
		case strings.HasPrefix(text, "pipeline {"):
			add("Jenkins", runOnJenkins)
		default:
			t.Fatalf("no imitation of a runner knows this recipe:\n%s", text)
		}
	}
	if len(recipes) == 0 {
		t.Fatal("docs/ci.md has no recipe")
	}
	return recipes
}

// needsAct reports whether a recipe has several jobs or tracks a whole one. The imitation of GitHub can run neither,
// since all its jobs have one parent.
func needsAct(recipe string) bool {
	return strings.HasPrefix(recipe, "on:") || strings.HasPrefix(recipe, "steps:\n  - uses: "+actionName)
}

// decode refuses unknown keys, since the imitations would ignore what they mean.
func decode(t *testing.T, text string, into any) {
	t.Helper()
	decoder := yaml.NewDecoder(strings.NewReader(text))
	decoder.KnownFields(true)
	must(t, decoder.Decode(into))
}

// withShortTimeout lets a recipe's timeout pass after a second.
func withShortTimeout(t *testing.T, recipe string) string {
	t.Helper()
	timeout := fmt.Sprintf(" %.0fm", recipeTimeout.Minutes())
	if strings.Count(recipe, timeout) != 1 {
		t.Fatalf("the recipe has no timeout of%s:\n%s", timeout, recipe)
	}
	return strings.Replace(recipe, timeout, " 1s", 1)
}

func TestEachRecipeEndsWithAReport(t *testing.T) {
	t.Parallel()
	if !testkit.InPIDNamespace(t, "--net") {
		return
	}
	m := newMachine(t)
	printed := slices.DeleteFunc(readRecipes(t), func(r recipe) bool { return needsAct(r.text) })
	all := append([]recipe{
		{name: "the plain action", text: plainAction, run: runOnGitHub},
		{name: "the plain action in a container", text: "container: {image: IMAGE}\n" + plainAction, run: runOnGitHub},
		{name: "GitHub's hooks", text: "npm test", run: runWithGitHubHooks, hook: true},
		{name: "GitLab's hook", text: "npm test", run: executor(shellExecutor).runWithHook, hook: true},
		{name: "GitLab's hook with sh", text: "npm test", run: executor(olderShExecutor).runWithHook, hook: true},
		{name: "GitLab's hook with su", text: "npm test", run: executor(suExecutor).runWithHook, hook: true},
	}, printed...)
	each := func(recipes []recipe, tests string, test func(*job, recipe)) {
		for _, r := range recipes {
			t.Run(tests+"/"+r.name, func(t *testing.T) {
				t.Parallel()
				test(m.newJob(t, tests), r)
			})
		}
	}

	// A runner's own time limit ends a hung job just as a cancel does.
	for _, tests := range []string{"ignores", "hangs"} {
		each(all, tests, func(j *job, r recipe) {
			j.cancel = true
			if r.hook {
				j.wantReport(r, "sleep")
			} else {
				j.wantReport(r, "Stopped at", "the test")
			}
		})
	}
	isVariant := func(r recipe) bool { return r.variant }
	all, printed = slices.DeleteFunc(all, isVariant), slices.DeleteFunc(printed, isVariant)
	each(printed, "times out", func(j *job, r recipe) {
		r.text = withShortTimeout(j.t, r.text)
		j.wantReport(r, "timed out")
		j.wantStatus(124)
	})
	each(all, "leaks", func(j *job, r recipe) {
		j.wantReport(r, "(?s)(#### Leaks|  Leaked ).*sleep")
		if strings.Contains(r.text, "--fail-on-leak") {
			j.wantStatus(123)
		} else {
			j.wantStatus(0)
		}
	})
	each(all, "passes", func(j *job, r recipe) {
		j.wantReport(r, "the test")
		j.wantStatus(0)
	})
}

// oncePerReport matches a line of the Markdown, or of the summary.
var oncePerReport = regexp.MustCompile(`(?m)^(\*\*Job:|  Evidence )`)

// wantReport runs a recipe. It wants one report that matches the patterns, and no step that was held open.
func (j *job) wantReport(r recipe, patterns ...string) {
	j.t.Helper()
	j.wanted = patterns
	r.run(j, r.text)
	reports := j.reports()
	if len(oncePerReport.FindAllString(reports, -1)) != 1 || len(j.missingIn(reports)) > 0 {
		j.t.Errorf("want one report with %q:\n%s\nThe log:\n%s", patterns, reports, j.log())
	}
	if j.heldOpen {
		j.t.Errorf("a step's output stayed open:\n%s", j.log())
	}
}

func (j *job) wantStatus(want int) {
	j.t.Helper()
	if j.status != want {
		j.t.Errorf("status %d, want %d:\n%s", j.status, want, j.log())
	}
}
