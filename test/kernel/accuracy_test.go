package kernel

import (
	"fmt"
	"slices"
	"strconv"
	"testing"
	"time"
)

// The tests in this file log the figures of docs/kernels.md.

func TestAccuracyOfOneProcess(t *testing.T) {
	for _, c := range []struct{ count, sizeKiB int }{{50, 0}, {50, 2 << 10}, {3, 256 << 10}} {
		t.Run(fmt.Sprintf("%d KiB", c.sizeKiB), func(t *testing.T) {
			o := play(t, "in_turn", strconv.Itoa(c.count), strconv.Itoa(c.sizeKiB))
			o.wantExact()
			o.wantMemory()
			spread := func(what, label string, truth func(witness) uint64, reported func(witness) *uint64) {
				var errors []int64
				for _, w := range o.labelled(label) {
					got := reported(w)
					if o.wantBytes(what, got, truth(w), processSlack); got != nil {
						errors = append(errors, (int64(*got)-int64(truth(w)))/kib)
					}
				}
				if len(errors) > 0 {
					t.Logf("accuracy: %s of %d KiB: %+d to %+d KiB", what, truth(o.witness(label))/kib, slices.Min(errors), slices.Max(errors))
				}
			}
			spread("RSS peak", "peak", o.highestRSS, func(w witness) *uint64 { return o.record(w).PeakRSSBytes })
			spread("private peak", "peak", witness.private, func(w witness) *uint64 { return o.record(w).PeakPrivateBytes })
			spread("RSS at exit", "child", rss, func(w witness) *uint64 { return o.exit(w).RSSBytes })
			spread("private at exit", "child", witness.private, func(w witness) *uint64 { return o.exit(w).PrivateBytes })
		})
	}
}

// Hundreds of small processes are the worst case for a sum, since each one's
// error is a large part of it.
func TestAccuracyOfAJob(t *testing.T) {
	for _, c := range []struct {
		count, sizeKiB int
		// The private peak may be off by slackKiB for each process.
		slackKiB uint64
	}{{300, 256, 256}, {200, 2 << 10, 256}, {4, 64 << 10, 1024}} {
		t.Run(fmt.Sprintf("%d of %d KiB", c.count, c.sizeKiB), func(t *testing.T) {
			o := play(t, "together", strconv.Itoa(c.count), strconv.Itoa(c.sizeKiB))
			o.wantExact()
			o.wantMemory()
			compare := func(what string, got *uint64, truth, slackEach uint64) {
				if o.wantBytes(what, got, truth, slackEach*uint64(c.count)); got != nil {
					t.Logf("accuracy: %s of %d KiB: %+.1f%%", what, truth/kib, 100*(float64(*got)/float64(truth)-1))
				}
			}
			compare("job's private peak", o.Totals.PeakPrivateBytes, o.sum("together", pssAnon), c.slackKiB*kib)
			compare("job's RSS peak", o.Totals.PeakRSSBytes, o.sum("together", rss), processSlack)
		})
	}
}

// The kernel charges CPU time at a tick or a switch, so at the exit hook the last
// slice is still missing. So is the rest of the exit, which wait does count.
func TestAccuracyOfCPUTime(t *testing.T) {
	const count = 10
	for _, rounds := range []string{"0", "50000000"} {
		t.Run(rounds+" rounds", func(t *testing.T) {
			o := play(t, "busy", strconv.Itoa(count), rounds)
			o.wantExact()
			var total time.Duration
			for _, w := range o.labelled("child") {
				cpu := o.record(w).CPU
				if cpu == nil {
					t.Fatalf("the CPU time of %d is unknown", w.PID)
				}
				total += cpu.Duration()
			}
			got, truth := total/count, o.witness("root").ChildrenCPU/count
			// Without the thread that ended early, a busy child would show half.
			if got > truth+time.Microsecond || rounds != "0" && got < truth*2/3 {
				t.Errorf("a child used %v of CPU on average, want a little less than %v", got, truth)
			}
			t.Logf("accuracy: CPU time of %v: %v on average", truth.Round(time.Microsecond), (got - truth).Round(time.Microsecond))
		})
	}
}
