package bpf

import (
	"testing"

	"github.com/brood/brood/internal/testkit"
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
