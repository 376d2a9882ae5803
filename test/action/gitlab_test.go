package action_test

import (
	"path/filepath"
	"regexp"
	"testing"

	"github.com/brood/brood/internal/testkit"
)

// test/agent runs the hook with a real agent. Here a stand-in for brood fails a gate.
func TestTheGitLabHooksAdviceKeepsTheGates(t *testing.T) {
	t.Parallel()
	hook := filepath.Join(testkit.RepoRoot(t), "deploy/hooks/gitlab.sh")
	advice := regexp.MustCompile(`(?m)^# +(trap .*)$`).FindStringSubmatch(read(t, hook))
	if advice == nil {
		t.Fatal("the header shows no trap")
	}
	const prelude = `brood() { [ "$2" = start ] || return 123; }; my_cleanup() { false; }; CI_JOB_ID=1; . "$0"; `
	for last, want := range map[string]int{"true": 123, "exit 3": 3} {
		job := testkit.Command(t, "bash", "-ec", prelude+advice[1]+"; "+last, hook)
		if out, _ := job.CombinedOutput(); job.ProcessState.ExitCode() != want {
			t.Errorf("after %q: %v, want %d\n%s", last, job.ProcessState, want, out)
		}
	}
}
