package kernel

import (
	"fmt"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/brood/brood/internal/testkit"
)

// The tests in this file log the figures of docs/kernels.md.

// accuracySlack is how far a figure of one single-threaded process may be off.
// A small one is read exactly, but touches a few pages after it has reported them.
func accuracySlack(truth uint64) uint64 { return min(processSlack, 16*kib+truth/32) }

func TestAccuracyOfOneProcess(t *testing.T) {
	for _, c := range []struct{ count, sizeKiB int }{{50, 0}, {50, 2 << 10}, {3, 256 << 10}} {
		t.Run(fmt.Sprintf("%d KiB", c.sizeKiB), func(t *testing.T) {
			o := runScenario(t, "in_turn", strconv.Itoa(c.count), strconv.Itoa(c.sizeKiB))
			o.wantExact()
			o.wantMemory()
			spread := func(what, label string, truth func(selfReport) uint64, reported func(selfReport) *uint64) {
				var errors []int64
				for _, w := range o.labelled(label) {
					got := reported(w)
					if o.wantBytes(what, got, truth(w), accuracySlack(truth(w))); got != nil {
						errors = append(errors, (int64(*got)-int64(truth(w)))/kib)
					}
				}
				if len(errors) > 0 {
					t.Logf("accuracy: %s of %d KiB: %+d to %+d KiB", what, truth(o.selfReport(label))/kib, slices.Min(errors),
						slices.Max(errors))
				}
			}
			spread("RSS peak", "peak", o.highestRSS, func(w selfReport) *uint64 { return o.record(w).PeakRSSBytes })
			spread("private peak", "peak", selfReport.private,
				func(w selfReport) *uint64 { return o.record(w).PeakPrivateBytes })
			spread("RSS at exit", "child", rss, func(w selfReport) *uint64 { return o.exit(w).RSSBytes })
			spread("private at exit", "child", selfReport.private, func(w selfReport) *uint64 { return o.exit(w).PrivateBytes })
		})
	}
}

// Hundreds of small processes are the worst case for a sum, since each one's
// error is a large part of it.
func TestAccuracyOfAJob(t *testing.T) {
	// tolerance is how far each peak may be off, in percent of the truth.
	type tolerance struct{ private, rss float64 }
	lagging := threadsHoldBackFaults(t)
	for _, c := range []struct {
		count, sizeKiB int
		usual, lagging tolerance
	}{
		{300, 256, tolerance{20, 20}, tolerance{35, 55}},
		{200, 2 << 10, tolerance{5, 10}, tolerance{10, 15}},
		{4, 64 << 10, tolerance{1.6, 1.6}, tolerance{1.6, 1.6}},
	} {
		t.Run(fmt.Sprintf("%d of %d KiB", c.count, c.sizeKiB), func(t *testing.T) {
			o := runScenario(t, "together", strconv.Itoa(c.count), strconv.Itoa(c.sizeKiB))
			o.wantExact()
			o.wantMemory()
			compare := func(what string, got *uint64, truth uint64, percent float64) {
				if o.wantBytes(what, got, truth, uint64(float64(truth)*percent/100)); got != nil {
					t.Logf("accuracy: %s of %d KiB: %+.1f%%", what, truth/kib, 100*(float64(*got)/float64(truth)-1))
				}
			}
			allowed := c.usual
			if lagging {
				allowed = c.lagging
			}
			compare("job's private peak", o.Totals.PeakPrivateBytes, o.sum("together", pssAnon), allowed.private)
			compare("job's RSS peak", o.Totals.PeakRSSBytes, o.sum("together", rss), allowed.rss)
		})
	}
}

// threadsHoldBackFaults reports whether each thread counts up to 64 page faults
// before the kernel adds them to its process, as before Linux 6.2.
func threadsHoldBackFaults(t *testing.T) bool {
	testkit.NeedRoot(t)
	_, found := taskOffsets(t)["rss_stat"]
	return found
}

// wait has all of a child's CPU time, but for the last slice of each thread that is still running when it is released.
func TestAccuracyOfCPUTime(t *testing.T) {
	const count = 10
	for _, rounds := range []string{"0", strconv.Itoa(busyRounds)} {
		t.Run(rounds+" rounds", func(t *testing.T) {
			o := runScenario(t, "busy", strconv.Itoa(count), rounds)
			o.wantExact()
			var total time.Duration
			for _, w := range o.labelled("child") {
				cpu := o.record(w).CPU
				if cpu == nil {
					t.Fatalf("the CPU time of %d is unknown", w.PID)
				}
				total += cpu.Duration()
			}
			got, truth := total/count, o.selfReport("root").ChildrenCPU/count
			// Without the thread that ended early, a busy child would show half. Without the end of its exit,
			// a brief one would show a third.
			if got < truth*98/100 || got > truth*11/10+5*time.Millisecond {
				t.Errorf("a child used %v of CPU on average, want %v or a little more", got, truth)
			}
			t.Logf("accuracy: CPU time of %v: %v on average", truth.Round(time.Microsecond),
				(got - truth).Round(time.Microsecond))
		})
	}
}
