package bpf

import (
	"fmt"
	"testing"

	"github.com/brood/brood/internal/testkit"
	"github.com/brood/brood/internal/track/event"
)

func TestProgramsLoadWithoutTheSchedulersOptionalFields(t *testing.T) {
	testkit.NeedRoot(t)
	// The first comes with CONFIG_SCHED_INFO, and the second with CONFIG_FAIR_GROUP_SCHED.
	for missing, keepsWaits := range map[string]bool{"run_delay": false, "cfs_rq": true} {
		var s Source
		kernel, err := s.objects.open(Options{MaxLive: 1})
		check(t, err)
		kernel.close()
		names := []string{broodProgCalibrate, broodProgSampleCpu, broodProgOnFree}
		s.objects.load(kernelTypesWithout(t, missing), names)
		for _, name := range names {
			check(t, s.objects.refused[name])
		}
		check(t, s.calibrate())
		if s.KeepsWaits() != keepsWaits {
			t.Errorf("without %s, KeepsWaits is %v", missing, !keepsWaits)
		}
		check(t, s.Close())
	}
}

func TestEveryLeaderIsReportedIfTheFreeHookIsSkipped(t *testing.T) {
	s := open(t)
	detach(t, s, freeHook)

	// The pauses let the kernel give a child the address of an earlier one.
	const children = 20
	script := fmt.Sprintf("i=0; while [ $((i+=1)) -le %d ]; do sleep 0.02; done", children)
	sink := &recorder{events: run(t, s, testkit.Command(t, "sh", "-c", script))}
	testkit.Eventually(t, "a record of each leader", func() bool {
		_, err := s.SampleCPU(sink, nil, true)
		check(t, err)
		leaders := map[event.ID]bool{}
		for _, e := range sink.events {
			if thread, ok := e.(event.Thread); ok && thread.IsLeader {
				leaders[thread.Process] = true
				if thread.IsUnread != (thread.Run == 0) {
					t.Fatalf("a thread must have its CPU time, or be flagged: %+v", thread)
				}
			}
		}
		return len(leaders) == children+1
	})
}
