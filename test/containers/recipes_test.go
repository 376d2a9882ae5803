//go:build guest

package containers

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/brood/brood/internal/testkit"
	"github.com/brood/brood/internal/testkit/broodtest"
	"github.com/brood/brood/internal/testkit/guest"
)

// findAll returns what a pattern's group captures in a file of the repository, and needs so many matches.
func findAll(t *testing.T, file, pattern string, count int) (found []string) {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(guest.Source, file))
	check(t, err)
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(string(content), -1) {
		found = append(found, match[1])
	}
	if len(found) != count {
		t.Fatalf("%s has %d matches of %s, want %d", file, len(found), pattern, count)
	}
	return found
}

// recipes returns the blocks of docs/ci.md that start with a pattern.
func recipes(t *testing.T, start string, count int) []string {
	t.Helper()
	return findAll(t, "docs/ci.md", "(?m)^```\\w+\n("+start+"[^`]*)```", count)
}

// jobImage returns the arguments of `docker run` that stand for a recipe's IMAGE. Its npm starts one process.
func jobImage(t *testing.T) []string {
	t.Helper()
	npm := filepath.Join(testkit.TempDir(t), "npm")
	check(t, os.WriteFile(npm, []byte("#!/bin/sh\n/bin/true\nexit\n"), 0o755))
	return slices.Concat(withBrood, []string{"--volume", npm + ":/bin/npm:ro", "--workdir", "/tmp", image})
}

func volumeFlags(volumes ...string) (flags []string) {
	for _, volume := range volumes {
		flags = append(flags, "--volume", volume)
	}
	return flags
}

// wantExactJob runs a job as a plain user without capabilities, which only an agent can track exactly.
func wantExactJob(t *testing.T, engine string, flags []string) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "report.json")
	printed := output(t, engine, slices.Concat([]string{"run", "--rm", "--user", "1000", "--cap-drop", "ALL"}, flags,
		jobImage(t),
		strings.Fields("brood run --source bpf --require-complete --json - -- npm test"))...)
	check(t, os.WriteFile(path, []byte(printed), 0o644))
	if got := broodtest.ReadReport(t, path).Processes; len(got) != 2 {
		t.Errorf("the job has the processes %+v, want npm and its child", got)
	}
}

// Each recipe's own flags make brood fail unless it gets the source that the page promises.
func TestRecipes(t *testing.T) {
	useDocker(t)
	startAgent(t)
	run := func(name string, test func(*testing.T)) {
		t.Run(name, func(t *testing.T) { t.Parallel(); test(t) })
	}

	for _, command := range recipes(t, "exec docker run ", 3) {
		run("docker run", func(t *testing.T) {
			output(t, "sh", "-c", strings.Replace(command, "IMAGE", strings.Join(jobImage(t), " "), 1))
		})
	}
	for _, recipe := range recipes(t, "container:", 2) {
		run("GitHub's container job", func(t *testing.T) { runContainerJob(t, recipe) })
	}
	run("GitLab's Docker executor", func(t *testing.T) {
		var volumes []string
		_, list, _ := strings.Cut(recipes(t, `\[runners.docker\]`, 1)[0], "volumes = ")
		check(t, yaml.Unmarshal([]byte(list), &volumes)) // A list of strings is the same in TOML.
		wantExactJob(t, "docker", volumeFlags(volumes...))
	})
}

// runContainerJob does as GitHub's runner does: the container idles, and each step is a `docker exec`.
func runContainerJob(t *testing.T, recipe string) {
	var job struct {
		Container struct {
			Volumes []string
			Options string
		}
		Steps []struct{ Run string }
	}
	check(t, yaml.Unmarshal([]byte(recipe), &job))
	id := docker(t, slices.Concat([]string{"run", "--detach", "--entrypoint", "tail"},
		volumeFlags(job.Container.Volumes...), strings.Fields(job.Container.Options), jobImage(t),
		[]string{"-f", "/dev/null"})...)
	for _, step := range job.Steps {
		if step.Run != "" {
			docker(t, "exec", "--env", "GITHUB_STEP_SUMMARY=/tmp/summary", id, "sh", "-ec", step.Run)
		}
	}
	if summary := docker(t, "exec", id, "cat", "/tmp/summary"); !strings.Contains(summary, "from BPF, no event lost") {
		t.Errorf("the job's summary is:\n%s", summary)
	}
}
