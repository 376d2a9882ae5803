package engine

import (
	"testing"

	"github.com/brood/brood/internal/testkit"
	"github.com/brood/brood/internal/track/model"
	"github.com/brood/brood/procfs"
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
	if s.Sampling == nil || s.Sampling.Err == nil || !s.SharedKnown() || s.Lossy {
		t.Errorf("sampling is %+v and lossy %t; want a reason and no loss", s.Sampling, s.Lossy)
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

func TestAPolledJobIsSampledAtItsStart(t *testing.T) {
	job := launchShell(t, start(t, Options{Source: Procfs}))
	if s := must(job.BriefSnapshot())(t); !s.SharedKnown() {
		t.Errorf("sampling is %+v", s.Sampling)
	}
}

// The forks are older than the engine, so only a sample can show what they share.
func TestAnAdoptedPoolHasANarrowRangeOfItsPeak(t *testing.T) {
	e := start(t, Options{})
	pool := newShell(t)
	pool.cmd.Dir = t.TempDir()
	must(0, pool.cmd.Start())(t)
	pool.run(t, `mkfifo notes; `+testkit.Scenario(t)+` parent_execs <&3 >notes & exec 4<notes; read -r _ <&4`)

	job := must(e.Adopt(model.Spec{}, procfs.Member{PID: pool.cmd.Process.Pid}))(t)
	s := must(job.Snapshot())(t)
	r := s.Range
	if r.Lower < 37*mib || r.Lower > 41*mib || s.Peak.Memory > 43*mib || r.Upper < 40*mib || r.Upper > 46*mib {
		t.Errorf("the peak is %d and its range %+v, want 40 MiB", s.Peak.Memory, r)
	}
}

func TestOnlyTheMembersOwnMemoryConfirmsALevel(t *testing.T) {
	for _, source := range []Source{BPF, Procfs} {
		t.Run(string(source), func(t *testing.T) {
			job := launchShell(t, start(t, Options{Source: source}))
			job.run(t, testkit.Scenario(t)+` slices holding <&3 >/dev/null &`)
			neighbour := newShell(t)
			must(0, neighbour.cmd.Start())(t)
			neighbour.run(t, testkit.Scenario(t)+` hold 96 0 <&3 >/dev/null &`)

			// The four processes have 128 MiB of RSS, and 56 MiB of pages, of which 24 are copies.
			var certain uint64
			testkit.Eventually(t, "the copies", func() bool {
				certain = must(job.ConfirmMemory(t.Context(), 64*mib))(t)
				return certain >= 52*mib
			})
			if certain > 58*mib {
				t.Errorf("%d KiB are confirmed, want 56 MiB", certain>>10)
			}
		})
	}
}
