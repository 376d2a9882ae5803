//go:build guest

package shortage

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/testkit"
	"github.com/brood/brood/internal/testkit/broodtest"
	"github.com/brood/brood/internal/testkit/guest"
)

const spin = "while :; do :; done"

var firstCPU = []string{"taskset", "-c", "0"}

// runWorkers runs workers that compute for 1.5 s of wall time, under each source. limits starts the job, inside brood.
func runWorkers(t *testing.T, count string, limits, flags []string, check func(*testing.T, broodtest.Result)) {
	const script = `for _ in $(seq "$0"); do sh -c "$1" & workers="$workers $!"; done; sleep 1.5; kill $workers; wait`
	for _, source := range []string{"bpf", "procfs"} {
		t.Run(source, func(t *testing.T) {
			options := broodtest.Options{Flags: append([]string{"--source", source}, flags...)}
			result := broodtest.Run(t, options, slices.Concat(limits, []string{"sh", "-c", script, count, spin})...)
			if check(t, result); t.Failed() {
				t.Log(result.Stderr)
			}
		})
	}
}

func wantCause(t *testing.T, r *report.Report, cause report.Shortage, available float64) {
	t.Helper()
	if got := r.CPU.Cause; got == nil || *got != cause {
		t.Errorf("the cause is not %s: %s", cause, r.CPU.Unknown)
	}
	wantNear(t, "the CPUs available", r.CPU.Available, available, 0)
}

func wantNear(t *testing.T, what string, got *float64, want, share float64) {
	t.Helper()
	if got == nil {
		t.Errorf("%s: unknown, want %v", what, want)
	} else if math.Abs(*got-want) > want*share {
		t.Errorf("%s: %v, want %v", what, *got, want)
	}
}

func TestShortageOfTheJobsOwnMaking(t *testing.T) {
	runWorkers(t, "3", firstCPU, nil, func(t *testing.T, result broodtest.Result) {
		wantCause(t, result.Report, report.OwnWork, 1)
		wantNear(t, "the CPUs wanted", result.CPU.Wanted, 3, 0.4)
	})
}

func TestShortageByNeighboursNamesNone(t *testing.T) {
	const name = "bystander"
	hog := slices.Concat(firstCPU, []string{broodtest.Copy(t, testkit.NeedProgram(t, "sh"), name), "-c", spin})
	for range 2 {
		cmd := testkit.Command(t, hog[0], hog[1:]...)
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = cmd.Wait() }) // The test's end has killed it.
	}
	dir := t.TempDir()
	page := filepath.Join(dir, "report.html")
	runWorkers(t, "1", firstCPU, []string{"--html", page}, func(t *testing.T, result broodtest.Result) {
		wantCause(t, result.Report, report.Neighbours, 1)
		wantNear(t, "the neighbours' CPUs", result.CPU.Neighbours, 2.0/3, 0.4)
		if !result.Totals.Is(report.Starved) {
			t.Error("the job is not starved")
		}
		for _, path := range []string{page, broodtest.WriteReport(t, result.Report, filepath.Join(dir, "report.json"))} {
			if content, err := os.ReadFile(path); err != nil || strings.Contains(string(content)+result.Stderr, name) {
				t.Errorf("%s or the summary names a neighbour, or cannot be read: %v", path, err)
			}
		}
	})
}

// Version 1 comes last, since it keeps the controller.
func TestShortageByAQuota(t *testing.T) {
	for _, c := range []struct {
		name  string
		quota guest.Quota
	}{
		{"v2, on the parent", guest.Quota{Version: 2, CPUs: 0.4, Period: 100 * time.Millisecond, OnParent: true}},
		{"v1", guest.Quota{Version: 1, CPUs: 0.3, Period: 50 * time.Millisecond}},
	} {
		t.Run(c.name, func(t *testing.T) {
			enter, err := c.quota.NewCgroup()
			if err != nil {
				t.Fatal(err)
			}
			runWorkers(t, "1", enter, nil, func(t *testing.T, result broodtest.Result) {
				wantCause(t, result.Report, report.Quota, c.quota.CPUs)
				wantNear(t, "the quota", result.CPU.Quota, c.quota.CPUs, 0)
				// The kernel counts a throttled thread as waiting. Were that time added, the job would want more.
				wantNear(t, "the CPUs wanted", result.CPU.Wanted, 1, 0.4)
			})
		})
	}
}
