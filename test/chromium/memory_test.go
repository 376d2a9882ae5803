//go:build browsers

package chromium_test

import (
	"math"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"
	"time"

	"github.com/brood/brood/internal/testkit"
	"github.com/brood/brood/internal/testkit/broodtest"
)

func TestPrivatePeakIsNearPSS(t *testing.T) {
	for _, s := range []setup{setups[1], setups[2]} {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			if !testkit.InPIDNamespace(t) {
				return
			}
			job := s.job(t, broodtest.Options{}, "tabs", "12")
			release := holdOpen(t, job)

			// The browser grows and shrinks on its own, so the true figure is the highest of many samples.
			var truth uint64
			sample := func() { truth = max(truth, pssAnon(t, job.Cmd.Process.Pid)) }
			for deadline := time.Now().Add(4 * time.Minute); job.Stdout() == ""; time.Sleep(200 * time.Millisecond) {
				sample()
				if time.Now().After(deadline) {
					t.Fatalf("the tabs never opened\n%s", job.Stderr())
				}
			}
			for range 10 {
				sample()
				time.Sleep(50 * time.Millisecond)
			}
			times := cpuTimes(t)
			release()
			result := finish(t, job, 0)
			checkBrowserTime(t, result.Report, times)

			peak := nonNull(t, "the peak", result.Totals.PeakPrivateBytes)
			upper := nonNull(t, "the upper peak", result.Totals.PeakPrivateUpperBytes)
			off := 100 * (float64(peak)/float64(truth) - 1)
			t.Logf("Pss_Anon %d MiB; private peak %d MiB (%+.1f%%); at most %d MiB", truth/mib, peak/mib, off, upper/mib)
			if truth < 12*20*mib || math.Abs(off) > 5 || upper < truth {
				t.Error("want the peak within 5% of Pss_Anon, and the upper peak above it")
			}
		})
	}
}

// holdOpen starts a job whose input stays open until release is called.
func holdOpen(t *testing.T, job *broodtest.Job) (release func()) {
	t.Helper()
	input, err := job.Cmd.StdinPipe()
	if err != nil {
		t.Fatal(err)
	}
	job.Start()
	return func() { _ = input.Close() }
}

var pssAnonLine = regexp.MustCompile(`(?m)^(?:Pss_Anon|SwapPss): +(\d+) kB$`)

// pssAnon sums the processes of brood's job, which are all that started after brood in this PID namespace.
func pssAnon(t *testing.T, brood int) (sum uint64) {
	t.Helper()
	paths, err := filepath.Glob("/proc/[0-9]*/smaps_rollup")
	if err != nil {
		t.Fatal(err)
	}
	for _, path := range paths {
		if pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(path))); pid <= brood {
			continue
		}
		rollup, _ := os.ReadFile(path) // A process that has ended holds nothing.
		for _, match := range pssAnonLine.FindAllSubmatch(rollup, -1) {
			kib, _ := strconv.ParseUint(string(match[1]), 10, 64)
			sum += kib << 10
		}
	}
	return sum
}
