//go:build !guest

package kernel

import (
	"testing"
	"time"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/testkit/broodtest"
)

// playSampled lets a scenario hold still at a note, for long enough to be sampled.
func playSampled(t *testing.T, options broodtest.Options, label string, scenario ...string) outcome {
	t.Helper()
	p := start(t, options, scenario...)
	p.awaitNote(label)
	time.Sleep(1500 * time.Millisecond)
	check(t, p.stdin.Close())
	o := p.finish()
	if o.Resolution.Memory != report.Sampled {
		t.Errorf("memory was %q", o.Resolution.Memory)
	}
	return o
}

func TestProcfsSamplesCopies(t *testing.T) {
	o := playSampled(t, asPlainUser(withSource("procfs")), "holding", "slices", "holding")
	o.wantBytes("the job's private peak", o.Totals.PeakPrivateBytes, (32+3*8)*mib, 4*statusSlack())
}

func TestProcfsSamplesSharedMemory(t *testing.T) {
	o := playSampled(t, asPlainUser(withSource("procfs")), "holding", "hold_shared")
	o.wantBytes("the job's shared peak", o.Totals.PeakSharedBytes, 32*mib, statusSlack())
	if o.Totals.SharedBytes != nil {
		t.Errorf("%d bytes are said to be left, which no sample can know", *o.Totals.SharedBytes)
	}
}

// No process maps the file, so only the cgroup's or the host's count shows it.
func TestTheBoundOnSamplesCoversAFile(t *testing.T) {
	o := playSampled(t, withSource("procfs"), "written", "leave_file", tmpfsPath(t), "0")
	if upper := o.Totals.PeakMemoryUpperBytes; upper == nil || *upper < 24*mib {
		t.Errorf("the upper bound is %v, which leaves out the file", value(upper))
	}
}
