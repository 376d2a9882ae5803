//go:build browsers

package chromium_test

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/brood/brood/internal/report"
)

// cpuTimes returns what each process of this PID namespace has used so far, with the children that it has waited for.
func cpuTimes(t *testing.T) map[int]time.Duration {
	t.Helper()
	paths, err := filepath.Glob("/proc/[0-9]*/stat")
	if err != nil {
		t.Fatal(err)
	}
	times := map[int]time.Duration{}
	for _, path := range paths {
		stat, err := os.ReadFile(path)
		if err != nil {
			continue // It has ended.
		}
		pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(path)))
		afterName := string(stat[strings.LastIndexByte(string(stat), ')')+1:])
		for _, field := range strings.Fields(afterName)[11:15] { // From utime to cstime.
			ticks, _ := strconv.Atoi(field)
			times[pid] += time.Duration(ticks) * 10 * time.Millisecond
		}
	}
	return times
}

// checkBrowserTime takes the cpuTimes from just before the browser was closed.
func checkBrowserTime(t *testing.T, r *report.Report, times map[int]time.Duration) {
	t.Helper()
	browser := onlyBrowser(t, r)
	var truth time.Duration
	for pid, used := range times {
		if pid >= browser.PID {
			truth += used
		}
	}
	timing := r.Browsers[0].Timing
	got := nonNull(t, "the browser's CPU time", timing.CPU).Duration()
	if got < truth*98/100 || got > truth*3/2 {
		t.Errorf("the browser's CPU time is %v, and before it was closed its processes had used %v", got, truth)
	}
	wait, starved := nonNull(t, "its wait", timing.CPUWait), nonNull(t, "its starved time", timing.Starved)
	if wait <= 0 || wait > *r.Totals.CPUWait || starved > min(wait, r.Job.Duration) || timing.Pace == nil {
		t.Errorf("it waited for %v ms and was starved for %v, in a job of %v", wait, starved, r.Job.Duration)
	}
}
