package agent_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/brood/brood/internal/testkit"
	"github.com/brood/brood/internal/testkit/broodtest"
)

func TestASharedMappingFailsTheMemoryGate(t *testing.T) {
	h := newHost(t)
	if h == nil {
		return
	}
	run := func(uid int, source string, flags ...string) outcome {
		return h.brood(uid, slices.Concat([]string{"run", "--source", source}, flags, []string{"--"}, broodtest.Helper(t, "mapping"))...)
	}
	limit := []string{"--max-memory", "128M", "--json", "-"}
	run(root, "bpf", limit...).want(123, `"name":"max-memory","verdict":"failed"`)
	run(alice, "procfs", limit...).want(123, `"name":"max-memory","verdict":"failed"`)

	h.start("--metrics-addr", metricsAddr)
	run(alice, "bpf", limit...).want(123, `"name":"max-memory","verdict":"failed"`)
	const least = broodtest.MappingBytes * 95 / 100
	job := h.jobs(alice)[0]
	if o := job.Outcome; o.PeakSharedBytes == nil || *o.PeakSharedBytes < least || *o.PeakMemoryBytes < least {
		t.Errorf("the job is listed as %+v", o)
	}
	h.brood(alice, "job", "stop", "--id", job.ID, "--max-memory", "128M").want(123, "shared")
	samples := h.metrics()
	for _, name := range []string{"brood_job_peak_memory_bytes_sum", "brood_job_peak_shared_bytes_sum"} {
		if samples[name] < least {
			t.Errorf("%s is %v", name, samples[name])
		}
	}
}

// The report is byte for byte what the released agent answers with.
func TestAReleasedAgentsJobHasOnlyAPrivatePeak(t *testing.T) {
	h := newHost(t)
	if h == nil {
		return
	}
	must(t, os.CopyFS(h.state, os.DirFS(filepath.Join(testkit.RepoRoot(t), "testdata/agent-state/11a7099"))))
	h.start()
	h.brood(root, "job", "list").want(0, "1.81 MiB private")
	stop := []string{"job", "stop", "--id", "e2e", "--quiet", "--max-memory"}
	h.brood(root, append(stop, "1G")...).want(0, "max-memory unproven", "shared memory is unknown")
	h.brood(root, append(stop, "1G", "--require-complete")...).want(123)
	h.brood(root, append(stop, "1M")...).want(123, "max-memory failed")
}

// An open job keeps the agent from taking the file for older than every job.
func TestRemovingAnEarlierJobsFileFreesNothingOfOnesOwn(t *testing.T) {
	h := newHost(t)
	if h == nil {
		return
	}
	h.start()
	const script = `file=$(mktemp -p /dev/shm) && head -c 32M /dev/zero >$file && sleep 0.1 &&
		"$0" run --max-memory 24M -- sh -c 'head -c 16M /dev/zero >$0.a; rm $0; head -c 16M /dev/zero >$0.b; rm $0.a $0.b' $file`
	h.brood(alice, "run", "--quiet", "--", "sh", "-c", script, testkit.Brood(t)).want(123, "--max-memory", "shared")
}
