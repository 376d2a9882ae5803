//go:build guest

package containers

import (
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/testkit"
	"github.com/brood/brood/internal/testkit/broodtest"
)

// The programs suite and ryuk come from testdata/testcontainers. The first uses the real library.
func TestTestcontainers(t *testing.T) {
	reconfigureDocker(t, `"userland-proxy": true`) // Ryuk publishes a port, and so needs the bridge.
	useDocker(t)
	output(t, "bash", "-ec", `set -o pipefail
		tar -c -C /usr/local bin/ryuk | docker import --change 'CMD ["/bin/ryuk"]' - "$(suite image)"`)
	t.Setenv("TESTCONTAINERS_SESSION_ID", strings.Repeat("5e", 32))
	cleanUp := []string{"--fail-on-leak", "--stop-containers", "--kill-leaks"}
	// begin returns a job once its suite has started its container.
	begin := func(env ...string) (job *broodtest.Job, input io.Closer, id string) {
		job = newJob(t, "exec suite", cleanUp...)
		job.Cmd.Env = append(job.Cmd.Env, env...)
		input, err := job.Cmd.StdinPipe()
		check(t, err)
		job.Start()
		testkit.Eventually(t, "the suite's container", func() bool {
			return strings.HasSuffix(job.Stdout(), "\n") || strings.Contains(job.Stderr(), "brood: ")
		})
		return job, input, strings.TrimSpace(job.Stdout())
	}
	wantKept := func(result broodtest.Result, ids ...string) {
		t.Helper()
		for _, c := range wantCounted(t, succeeded(t, result), ids...) {
			if !c.Kept || c.Leaked || !isRunning(t, c.ID) {
				t.Errorf("%s is not kept, or was stopped:\n%s", c.Title(), result.Stderr)
			}
		}
	}

	// The second job relies on the first one's Ryuk, and the third has none.
	first, endFirst, firsts := begin()
	ryuk := docker(t, "ps", "--quiet", "--no-trunc", "--filter", "label=org.testcontainers.ryuk")
	if ryuk == "" {
		t.Fatalf("no Ryuk runs:\n%s", first.Stderr())
	}
	second, endSecond, seconds := begin()
	third, endThird, thirds := begin("TESTCONTAINERS_RYUK_DISABLED=true", "TESTCONTAINERS_SESSION_ID=alone")
	check(t, endFirst.Close())
	wantKept(first.Wait(), ryuk, firsts)

	check(t, endThird.Close())
	result := third.Wait()
	if wantOutcome(t, result.Report, thirds, report.Ended, ""); result.Status != 123 || isRunning(t, thirds) {
		t.Errorf("a container that no Ryuk will remove is no leak:\n%s", result.Stderr)
	}

	// The second suite's connection is the last, and ends with it. This one keeps Ryuk waiting for the checks.
	hold := testkit.Command(t, "socat", "-", "TCP:"+strings.Fields(docker(t, "port", ryuk, "8080"))[0])
	endHold, err := hold.StdinPipe()
	check(t, err)
	check(t, hold.Start())
	check(t, endSecond.Close())
	result = second.Wait()
	wantKept(result, seconds)
	check(t, endHold.Close())
	check(t, hold.Wait())
	testkit.Eventually(t, "Ryuk's work and its end", func() bool {
		return slices.Equal(strings.Fields(docker(t, "ps", "--all", "--quiet", "--no-trunc")), []string{thirds})
	})
}
