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

// A process's last reading comes before its exit, which takes CPU too, and so
// only a figure that is too low can be called wrong. Reading the clock also
// makes the kernel charge the running time slice, which it otherwise has not.
func TestCPUIncludesEndedThreads(t *testing.T) {
	o := play(t, "busy", "5", "30")
	o.wantExact()
	for _, w := range o.labelled("child") {
		cpu := o.record(w).CPU
		if cpu == nil || cpu.Duration() < w.CPU-time.Millisecond || cpu.Duration() > 2*w.CPU {
			t.Errorf("a child used %v ms of CPU by the report, and %v by its own clock", value(cpu), w.CPU)
		}
	}
}
