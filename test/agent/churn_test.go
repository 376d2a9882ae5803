package agent_test

import (
	"fmt"
	"os"
	"strconv"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/brood/brood/internal/testkit"
	"github.com/brood/brood/internal/testkit/broodtest"
)

// footprint is the resources that the agent uses.
type footprint struct{ rssMiB, heapMiB, descriptors, goroutines, mapEntries float64 }

func (h *host) footprint() footprint {
	m := h.metrics()
	return footprint{
		rssMiB:      m["process_resident_memory_bytes"] / (1 << 20),
		heapMiB:     m["go_memstats_heap_alloc_bytes"] / (1 << 20),
		descriptors: m["process_open_fds"],
		goroutines:  m["go_goroutines"],
		mapEntries:  m[`brood_bpf_map_entries{map="processes"}`] + m[`brood_bpf_map_entries{map="spaces"}`],
	}
}

// idleFootprint returns the footprint without garbage, which the agent collects after it has listed jobs.
func (h *host) idleFootprint() footprint {
	collections := func() float64 { return h.metrics()["go_gc_duration_seconds_count"] }
	before := collections()
	h.jobs(root)
	for collections() < before+2 {
		time.Sleep(time.Second) // Scrapes are rare, because each makes garbage.
	}
	return h.footprint()
}

// TestChurn runs jobs, four at a time, and checks that the agent's footprint returns to
// where it began. With $BROOD_CHURN_JOBS, which `make bench-agent` sets, it is a benchmark:
// each job has 1,000 processes, and the agent's memory and CPU must meet their targets.
func TestChurn(t *testing.T) {
	isolate(t, func(h *host) {
		jobs, processes := 12, 50
		size, benchmark := os.LookupEnv("BROOD_CHURN_JOBS")
		if benchmark {
			var err error
			jobs, err = strconv.Atoi(size)
			must(t, err)
			processes = 1000
		}
		h.start("--metrics-addr", metricsAddr)
		before := h.idleFootprint()
		began := time.Now()

		const ownProcesses = 3 // The storm has a root and two workers.
		forks := strconv.Itoa(processes - ownProcesses)
		for done := 0; done < jobs; {
			var batch []*broodtest.Job
			for ; len(batch) < 4 && done < jobs; done++ {
				batch = append(batch, h.newRun(alice+done%2, nil, testkit.Scenario(t), "storm", forks).Start())
			}
			for _, job := range batch {
				if r := job.Wait(); r.Totals.Processes != processes || !r.Evidence.Complete {
					t.Fatalf("a job should have had %d processes:\n%s", processes, r.Stderr)
				}
				must(t, os.Remove(job.ReportPath()))
			}
		}
		took := time.Since(began)
		after := h.idleFootprint()
		t.Logf("%d jobs and %d processes in %s, for %.1f s of the agent's CPU\nbefore %s\nafter  %s",
			jobs, jobs*processes, took.Round(time.Second), h.metrics()["process_cpu_seconds_total"], before, after)
		testkit.Eventually(t, "descriptors, goroutines and map entries to return", func() bool {
			now := h.footprint()
			return now.descriptors <= before.descriptors && now.goroutines <= before.goroutines &&
				now.mapEntries == before.mapEntries
		})
		if !benchmark {
			return
		}
		// The heap may grow a little, for the index of stored reports.
		if after.rssMiB >= 48 || after.heapMiB > before.heapMiB+1 {
			t.Error("the targets are under 48 MiB of RSS, and a heap within 1 MiB of its start")
		}
		const idle = 20 * time.Second
		time.Sleep(2 * time.Second)
		busy := h.agentCPU()
		time.Sleep(idle)
		share := 100 * float64(h.agentCPU()-busy) / float64(idle)
		t.Logf("idle: %.3f%% of a core", share)
		if share >= 0.1 {
			t.Error("the target is under 0.1%")
		}
	})
}

// agentCPU reads the agent's CPU clock, which is finer than the ticks in /proc.
func (h *host) agentCPU() time.Duration {
	const scheduled = 2 // CPUCLOCK_SCHED
	var now unix.Timespec
	must(h.t, unix.ClockGettime(int32(^h.agent.Process.Pid<<3|scheduled), &now))
	return time.Duration(now.Nano())
}

func (f footprint) String() string {
	return fmt.Sprintf("%.1f MiB RSS, %.1f MiB heap, %.0f descriptors, %.0f goroutines, %.0f map entries",
		f.rssMiB, f.heapMiB, f.descriptors, f.goroutines, f.mapEntries)
}
