package dockeruse_test

import (
	"os"
	"testing"

	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/testkit"
	"github.com/brood/brood/internal/testkit/broodtest"
)

func TestPodmansPauseProcessIsNeitherALeakNorEnded(t *testing.T) {
	forEachSource(t, func(t *testing.T, source string) {
		self, err := os.Executable()
		check(t, err)
		// This catatonit reads its commands from a pipe that never has any.
		script := `mkfifo never; ` + broodtest.Copy(t, testkit.NeedProgram(t, "bash"), "catatonit") + ` -P <>never &
			until [ "$(cat /proc/$!/comm)" = catatonit ]; do :; done
			` + broodtest.Copy(t, self, "podman") + ` helper:pause 'podman pause' &
			until [ "$(cat /proc/$!/comm)" = 'podman pause' ]; do :; done; `
		for _, c := range []struct {
			flags  []string
			then   string
			status int
		}{
			{[]string{"--fail-on-leak", "--kill-leaks", "--stop-containers"}, "true", 0},
			{[]string{"--timeout", "3s"}, "exec sleep 600", 124},
		} {
			result := start(t, source, "", c.flags, "sh", "-c", script+c.then).end(t)
			running := 0
			for _, p := range result.Processes {
				if p.Kept && (process.ID{PID: p.PID, StartTicks: p.StartTicks}).MayBeAlive() {
					running++
				}
			}
			if running != 2 || result.Status != c.status || result.Totals.Leaked != 0 {
				t.Errorf("%v: status %d, and %d of 2 are kept and run:\n%s", c.flags, result.Status, running, result.Stderr)
			}
		}
	})
}
