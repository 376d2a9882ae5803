package kernel

import (
	"strings"
	"testing"

	"github.com/brood/brood/internal/report"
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

// limitedTo returns flags under which brood's status is 123 only if the job certainly passed the size.
func limitedTo(size string) []string {
	return []string{"--max-memory", size, "--allow-unproven", "--stop-at", size}
}

func TestLazilyFreedMemoryFailsNoGateAndStopsNoJob(t *testing.T) {
	p := start(t, withBPF(limitedTo("32M")...), "lazy_free")
	p.proceed()
	p.finish().wantLazyFreesToBeNamed()
}

func TestLazilyFreedMemoryThatAnotherCallMovesIsOutsideTheLowerEnd(t *testing.T) {
	start(t, withBPF(limitedTo("24M")...), "stray_lazy_free").finish().wantLazyFreesToBeNamed()
}

func (o outcome) wantLazyFreesToBeNamed() {
	o.t.Helper()
	o.wantRangeToHold(16 * mib)
	if g := o.Gates[0]; g.Verdict != report.Unproven || !strings.Contains(g.Message, "MADV_FREE") || o.Job.Stopped != nil {
		o.t.Errorf("the gate is %+v, and the stop %+v", g, o.Job.Stopped)
	}
}
