//go:build !guest

package kernel

import (
	"os"
	"testing"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/testkit"
	"github.com/brood/brood/internal/testkit/broodtest"
	"github.com/brood/brood/internal/track/engine"
)

// runSampled pauses a scenario at a note, until a checkpoint shows that a sample has seen it.
func runSampled(
	t *testing.T, options broodtest.Options, seen func(*report.Report) bool, label string, scenario ...string,
) outcome {
	t.Helper()
	options.Flags = append(options.Flags, "--checkpoint", "100ms")
	p := start(t, options, scenario...)
	p.awaitNote(label)
	p.AwaitReport("a sample", seen)
	check(t, p.stdin.Close())
	o := p.finish()
	if o.Resolution.Memory != report.Sampled {
		t.Errorf("memory was %q", o.Resolution.Memory)
	}
	return o
}

func TestProcfsSamplesCopies(t *testing.T) {
	const want = (32 + 3*8) * mib
	slack := 4 * statusSlack()
	seen := func(r *report.Report) bool { return testkit.AtLeast(r.Totals.PeakPrivateBytes, want-slack) }
	o := runSampled(t, asPlainUser(withSource("procfs")), seen, "holding", "slices", "holding")
	o.wantBytes("the job's private peak", o.Totals.PeakPrivateBytes, want, slack)
}

func TestProcfsSamplesSharedMemory(t *testing.T) {
	seen := func(r *report.Report) bool { return testkit.AtLeast(r.Totals.PeakSharedBytes, 32*mib-statusSlack()) }
	o := runSampled(t, asPlainUser(withSource("procfs")), seen, "holding", "hold_shared")
	o.wantBytes("the job's shared peak", o.Totals.PeakSharedBytes, 32*mib, statusSlack())
	if o.Totals.SharedBytes != nil {
		t.Errorf("%d bytes are said to be left, which no sample can know", *o.Totals.SharedBytes)
	}
}

func TestPollingGivesNoUpperEnd(t *testing.T) {
	seen := func(r *report.Report) bool { return testkit.AtLeast(r.Totals.PeakMemoryLowerBytes, 15*mib) }
	o := runSampled(t, withSource("procfs"), seen, "holding", "hold", "16", "0")
	o.wantBytes("the lower end", o.Totals.PeakMemoryLowerBytes, 16*mib, processSlack)
	if upper := o.Totals.PeakMemoryUpperBytes; upper != nil {
		t.Errorf("the upper end is %d, although a poll can miss any peak", *upper)
	}
}

func TestSamplesLeaveOutTheMemoryOfAnOlderFile(t *testing.T) {
	seen := func(r *report.Report) bool { return testkit.AtLeast(r.Totals.PeakSharedBytes, 4*mib) }
	o := runSampled(t, withSource("procfs"), seen, "mapped", "map_file", olderFile(t))
	o.wantBytes("the job's shared peak", o.Totals.PeakSharedBytes, 8*mib, 4*mib)
}

func TestAnOutsidersNewFileConfirmsNoLevelUnderPolling(t *testing.T) {
	path := tmpfsPath(t)
	p := start(t, withSource("procfs", "--stop-at", "24M", "--checkpoint", "100ms"), "map_file", path, "waiting")
	p.awaitNote("waiting")
	check(t, os.WriteFile(path, make([]byte, 32*mib), 0o600))
	p.proceed()
	p.AwaitReport("a sample", func(r *report.Report) bool { return testkit.AtLeast(r.Totals.PeakSharedBytes, 39*mib) })
	p.proceed()
	o := p.finish()
	o.wantBytes("the lower end, which has the job's own mapping", o.Totals.PeakMemoryLowerBytes, 8*mib, processSlack)
}

func TestPolledForksShareTheirMemoryAfterTheirParentsExec(t *testing.T) {
	seen := func(r *report.Report) bool {
		return r.Totals.Processes == 4 && testkit.AtLeast(r.Totals.PeakMemoryLowerBytes, 38*mib)
	}
	o := runSampled(t, asPlainUser(withSource("procfs")), seen, "holding", "parent_execs")
	o.wantBytes("the job's peak of memory", o.Totals.PeakMemoryBytes, 40*mib, 4*statusSlack())
	o.wantRangeToHold(40 * mib)
}

func TestSamplesFindLazilyFreedMemory(t *testing.T) {
	seen := func(r *report.Report) bool {
		return testkit.AtLeast(r.Totals.PeakMemoryBytes, 47*mib) && len(r.Totals.PeakMemoryDoubts) > 1
	}
	options := withSource("procfs", limitedTo("32M")...)
	runSampled(t, options, seen, "freed", "lazy_free").wantLazyFreesToBeNamed()
}

func TestThePeakLiesInTheRangeWithLessToGoBy(t *testing.T) {
	for name, options := range map[string]engine.Options{
		"a full table of files": {MaxFiles: 1},
		"no names of files":     {WithoutFiles: true},
		"no charges":            {WithoutCharges: true},
		"polling":               {Source: engine.Procfs},
	} {
		t.Run(name, func(t *testing.T) {
			for _, r := range playMixes(t, newStage(t, options), mixes/4) {
				if r.IsWide() && len(r.Doubts) == 0 {
					t.Errorf("a wide range does not say why: %v", r)
				}
			}
		})
	}
}
