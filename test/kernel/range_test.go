package kernel

import (
	"strings"
	"testing"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/testkit"
)

// wantRangeToHold takes the peak that a scenario's buffers have. Its processes add a little of their own.
func (o outcome) wantRangeToHold(buffers uint64) {
	o.t.Helper()
	if r := o.PeakRange(); r.Lower > buffers+processSlack || r.Upper != nil && *r.Upper < buffers {
		o.t.Errorf("the range is %s, and the truth %d MiB", r, buffers/mib)
	}
}

func (o outcome) wantNarrowRange(buffers uint64) {
	o.t.Helper()
	o.wantRangeToHold(buffers)
	if r := o.PeakRange(); r.IsWide() {
		o.t.Errorf("the range is %s: %q", r, r.Doubts)
	}
}

func TestExecsDoNotRaiseThePeak(t *testing.T) {
	o := runScenario(t, "many_execs")
	o.wantPeak(48 * mib)
	o.wantNarrowRange(48 * mib)
}

func TestPolledForksShareTheirMemoryAfterTheirParentsExec(t *testing.T) {
	seen := func(r *report.Report) bool {
		return r.Totals.Processes == 4 && testkit.AtLeast(r.Totals.PeakMemoryLowerBytes, 38*mib)
	}
	o := runSampled(t, asPlainUser(withSource("procfs")), seen, "holding", "parent_execs")
	o.wantBytes("the job's peak of memory", o.Totals.PeakMemoryBytes, 40*mib, 4*statusSlack())
	o.wantRangeToHold(40 * mib)
}

func TestLazilyFreedMemoryFailsNoGateAndStopsNoJob(t *testing.T) {
	for _, source := range []string{"bpf", "procfs"} {
		t.Run(source, func(t *testing.T) {
			p := start(t, withSource(source, "--max-memory", "32M", "--stop-at", "32M", "--checkpoint", "100ms"), "lazy_free")
			p.awaitNote("freed")
			p.AwaitReport("the lazily freed pages to be named", func(r *report.Report) bool {
				return testkit.AtLeast(r.Totals.PeakMemoryBytes, 47*mib) &&
					strings.Contains(strings.Join(r.Totals.PeakMemoryDoubts, ""), "MADV_FREE")
			})
			p.proceed()
			o := p.finish()
			o.wantRangeToHold(16 * mib)
			if o.Gates[0].Verdict != report.Unproven || o.Job.Stopped != nil {
				t.Errorf("the gate is %+v, and the stop %+v", o.Gates[0], o.Job.Stopped)
			}
		})
	}
}
