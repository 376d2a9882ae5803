package docs_test

import (
	"path"
	"regexp"
	"strings"
	"testing"
)

const recipePage = "docs/ci.md"

// isRecipe reports whether a block is a CI job. test/action runs each of those, and fails on one that it does not know.
func isRecipe(page string, b block) bool {
	return page == recipePage && (strings.Contains(b.text, "brood run") || strings.Contains(b.text, "uses:"))
}

// checkRunnerMount accepts a runner's settings only if they mount the agent's directory.
// They have no command to run here, but test/containers runs a job with their mounts.
func checkRunnerMount(t *testing.T, page, settings string) {
	t.Helper()
	dir := path.Dir(socket)
	if page != recipePage || !regexp.MustCompile(dir+`[":,]`).MatchString(settings) {
		t.Errorf("only the settings in %s that mount %s can be checked, not:\n%s", recipePage, dir, settings)
	}
}
