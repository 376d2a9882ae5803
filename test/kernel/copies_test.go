package kernel

import (
	"strconv"
	"testing"
)

func TestCopiedPagesCount(t *testing.T) {
	for scenario, want := range map[string]uint64{"rewrite": 64, "slices": 32 + 3*8, "no_copies": 32,
		"snapshots": 32 + 32 + 16} {
		t.Run(scenario, func(t *testing.T) {
			o := runScenario(t, scenario)
			o.wantExact()
			o.wantPeaks(want*mib, 0, want*mib)
		})
	}
}

func TestCopiesGoToTheProcessThatMadeThem(t *testing.T) {
	o := runScenario(t, "slices")
	for i, want := range []uint64{32, 8, 8, 8} {
		o.wantBytes("part "+strconv.Itoa(i), &o.AtMemoryPeak[i].PrivateBytes, want*mib, processSlack)
	}
}

// Each round copies 256 KiB and frees as much. If a tenth of that stayed, the
// lasting child would seem to share nothing.
func TestCopiesDoNotDrift(t *testing.T) {
	o := runScenario(t, "churn", "640")
	o.wantComplete()
	o.wantPeak(32 * mib)
}

// Each fork's own 256 KiB are less than a step of a process of its size.
func TestManyForksShareWhatTheyInherit(t *testing.T) {
	const forks = 100
	o := runScenario(t, "together", strconv.Itoa(forks), "256", "16384")
	o.wantExact()
	o.wantBytes("the job's private peak", o.Totals.PeakPrivateBytes, o.sum("together", pssAnon), forks*32*kib)
}

// wantPeaks checks the job's three peaks, and that its breakdown adds up to the last.
func (o outcome) wantPeaks(private, shared, memory uint64) {
	o.t.Helper()
	o.wantPeak(private)
	o.wantBytes("the job's shared peak", o.Totals.PeakSharedBytes, shared, processSlack)
	o.wantBytes("the job's peak of memory", o.Totals.PeakMemoryBytes, memory, jobSlack)
	var parts uint64
	for _, part := range o.AtMemoryPeak {
		parts += part.PrivateBytes + part.SharedBytes
	}
	o.wantBytes("the sum of its parts", o.Totals.PeakMemoryBytes, parts, 0)
}
