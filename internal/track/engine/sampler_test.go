package engine

import (
	"testing"

	"github.com/brood/brood/internal/testkit"
)

const mib = 1 << 20

func TestWithoutTheChargeHookMemoryIsSampled(t *testing.T) {
	job := launchShell(t, start(t, Options{WithoutCharges: true}))
	scenario := testkit.Scenario(t)
	job.run(t, scenario+` slices holding <&3 >/dev/null & `+scenario+` hold_shared <&3 >/dev/null &`)

	var s *Snapshot
	testkit.Eventually(t, "a sample of the copies and the mapping", func() bool {
		s = must(job.Snapshot())(t)
		return s.Peak.Private >= 55*mib && s.Peak.Shared >= 31*mib
	})
	if s.Peak.Private > 60*mib || s.Peak.Shared > 33*mib {
		t.Errorf("the peaks are %+v, want 56 MiB private and 32 MiB shared", s.Peak)
	}
	if s.Sampling == nil || s.Sampling.ChargeErr == nil || !s.SharedKnown() || s.MemoryUpper() == nil || s.Lossy {
		t.Errorf("sampling is %+v and lossy %t; want a reason, a bound and no loss", s.Sampling, s.Lossy)
	}
}

func TestASampleDoesNotChangeASumThatChargesGotRight(t *testing.T) {
	job := launchShell(t, start(t, Options{}))
	job.run(t, testkit.Scenario(t)+` slices holding <&3 >/dev/null &`)
	private := func() uint64 {
		timeline := must(job.Snapshot())(t).Timeline
		return timeline[len(timeline)-1].Private
	}
	testkit.Eventually(t, "the copies", func() bool { return private() >= 56*mib })
	job.sample()
	if got, sampled := private(), job.sampler.hasReadings; !sampled || got < 55*mib || got > 58*mib {
		t.Errorf("sampled is %t and the sum %d KiB, want a sample and 56 MiB", sampled, got>>10)
	}
}

func TestASnapshotBeforeTheFirstSampleHasTheMemory(t *testing.T) {
	job := launchShell(t, start(t, Options{Source: Procfs}))
	growth := job.sampler.growth
	growth.mu.Lock()
	growth.rise = mib // Pretend that another process has written to tmpfs.
	growth.mu.Unlock()
	if s := must(job.BriefSnapshot())(t); !s.SharedKnown() {
		t.Errorf("sampling is %+v", s.Sampling)
	}
}
