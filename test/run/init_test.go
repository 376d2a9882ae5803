package run_test

import (
	"testing"

	"github.com/brood/brood/internal/testkit"
	"github.com/brood/brood/internal/testkit/broodtest"
)

// The script ends only once its orphan has been collected.
func TestAsAContainersFirstProcessBroodCollectsOrphans(t *testing.T) {
	t.Parallel()
	testkit.NeedRoot(t)
	const script = `orphan=$( (true & echo $!) ); while kill -0 $orphan 2>/dev/null; do sleep 0.01; done`
	for _, source := range []string{"bpf", "procfs"} {
		options := broodtest.Options{Flags: []string{"--source", source},
			Wrapper: []string{"unshare", "--pid", "--fork", "--mount-proc", "--kill-child"}}
		result := broodtest.Run(t, options, "timeout", "30", "sh", "-c", script)
		if result.Totals.Leaked > 0 || len(result.Zombies) > 0 {
			t.Errorf("%s: %d leaks, and zombies %v", source, result.Totals.Leaked, result.Zombies)
		}
	}
}
