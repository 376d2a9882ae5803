package agent_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/testkit"
)

func TestASharedMappingFailsTheMemoryGate(t *testing.T) {
	isolate(t, func(h *host) {
		const least = 32 << 20 * 95 / 100 // The scenario maps 32 MiB.
		wantGateToFail := func(uid int, source string) {
			t.Helper()
			flags := []string{"--source", source, "--max-memory", "24M", "--checkpoint", "50ms"}
			job := h.newRun(uid, flags, testkit.Scenario(t), "hold_shared")
			input, err := job.Cmd.StdinPipe()
			must(t, err)
			job.Start()
			testkit.Eventually(t, source+" to see the mapping", func() bool {
				r, err := report.Load(job.ReportPath())
				return err == nil && testkit.AtLeast(r.Totals.PeakSharedBytes, least)
			})
			must(t, input.Close())
			r := job.Wait()
			if r.Status != 123 || len(r.Gates) != 1 || r.Gates[0].Name != "max-memory" || r.Gates[0].Verdict != "failed" {
				t.Fatalf("%s: status %d with the gates %+v\n%s", source, r.Status, r.Gates, r.Stderr)
			}
		}
		wantGateToFail(root, "bpf")
		wantGateToFail(alice, "procfs")

		h.start("--metrics-addr", metricsAddr)
		wantGateToFail(alice, "bpf")
		job := h.jobs(alice)[0]
		if o := job.Outcome; o.PeakSharedBytes == nil || *o.PeakSharedBytes < least || *o.PeakMemoryBytes < least {
			t.Errorf("the job is listed as %+v", o)
		}
		h.brood(alice, "job", "stop", "--id", job.ID, "--max-memory", "24M").want(123, "shared")
		samples := h.metrics()
		for _, name := range []string{"brood_job_peak_memory_bytes_sum", "brood_job_peak_shared_bytes_sum"} {
			if samples[name] < least {
				t.Errorf("%s is %v", name, samples[name])
			}
		}
	})
}

// The stored job is real state of the agent at 11a7099, which did not measure shared memory.
func TestAReleasedAgentsJobHasOnlyAPrivatePeak(t *testing.T) {
	isolate(t, func(h *host) {
		must(t, os.CopyFS(h.state, os.DirFS(filepath.Join(testkit.RepoRoot(t), "testdata/agent-state/11a7099"))))
		h.start()
		h.brood(root, "job", "list").want(0, "1.81 MiB private")
		stop := []string{"job", "stop", "--id", "e2e", "--quiet", "--max-memory"}
		h.brood(root, append(stop, "1G")...).want(123, "max-memory unproven", "shared memory is unknown")
		h.brood(root, append(stop, "1G", "--allow-unproven")...).want(0)
		h.brood(root, append(stop, "1M")...).want(123, "max-memory failed")
	})
}

// The inner job removes a file that is older than it, which must not lower its shared memory.
// The outer job is open meanwhile, so the file is not older than every job.
func TestRemovingAnotherJobsFileDoesNotLowerSharedMemory(t *testing.T) {
	withAgent(t, func(h *host) {
		const script = `file=$(mktemp -p /dev/shm) && head -c 32M /dev/zero >$file && sleep 0.1 &&
			"$0" run --max-memory 24M -- \
			sh -c 'head -c 16M /dev/zero >$0.a; rm $0; head -c 16M /dev/zero >$0.b; rm $0.a $0.b' $file`
		h.brood(alice, "run", "--quiet", "--", "sh", "-c", script, testkit.Brood(t)).want(123, "--max-memory", "shared")
	})
}
