//go:build guest

package containers

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/testkit/broodtest"
	"github.com/brood/brood/internal/testkit/guest"
)

// worker does as GitHub's runner does between its two hooks. It starts a service and the job's container, runs the
// step by `docker exec`, and removes both.
const worker = `
	"$HOOKS/job-started.sh"
	service=$(docker create --name service test scenario grow 60 0); docker start "$service"
	job=$(docker create --name job --entrypoint tail test -f /dev/null); docker start "$job"
	until [ "$(cat "/sys/fs/cgroup/system.slice/docker-$service.scope/memory.current")" -gt $((60 << 20)) ]; do
		sleep 0.2
	done
	docker exec --interactive "$job" dd if=/dev/zero of=/dev/null bs=40M count=1
	docker rm --force "$job" "$service" >/dev/null
	"$HOOKS/job-completed.sh" >&2
	true`

func TestGitHubsHooksCountServiceAndJobContainers(t *testing.T) {
	useDocker(t)
	startAgent(t)
	file := filepath.Join(t.TempDir(), "report.json")
	ids := strings.Fields(output(t, "env", "HOOKS="+guest.Source+"/deploy/hooks", "GITHUB_RUN_ID=7", "GITHUB_JOB=test",
		"RUNNER_NAME=guest", "BROOD_STOP_FLAGS=--fail-on-leak --fail-on-crash --max-memory 1G --json "+file,
		broodtest.Copy(t, "/usr/bin/bash", "Runner.Worker"), "-ec", worker))

	r := broodtest.ReadReport(t, file)
	containers := wantCounted(t, broodtest.Result{Report: r}, ids...)
	for i, want := range []uint64{60, 40} {
		if peak := *containers[i].PeakMemoryBytes / mib; peak < want-2 || peak > want+8 {
			t.Errorf("%s peaked at %d MiB, want %d", containers[i].Title(), peak, want)
		}
	}
	if peak := *r.Totals.PeakMemoryBytes / mib; peak < 100 || len(r.Gates) != 3 {
		t.Errorf("the job peaked at %d MiB, and has the gates %+v", peak, r.Gates)
	}
	for _, g := range r.Gates {
		if g.Verdict != report.Passed {
			t.Errorf("got %+v", g)
		}
	}
}
