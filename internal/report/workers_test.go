package report_test

import (
	"testing"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/reporttest"
)

const mib = reporttest.MiB

func TestThePeakWithOtherWorkers(t *testing.T) {
	for name, c := range map[string]struct {
		edit func(*report.Report, *report.Workers)
		// want has the peaks in MiB with 1, 2 and 4 workers.
		want [3]uint64
	}{
		"even": {func(*report.Report, *report.Workers) {}, [3]uint64{350, 600, 1100}},
		"heavy ones": {
			func(_ *report.Report, w *report.Workers) { w.HeaviestBytes = []uint64{500 * mib, 400 * mib} },
			[3]uint64{600, 1000, 1500},
		},
		"buildup": {
			func(_ *report.Report, w *report.Workers) { w.BuildupBytes = new(uint64(50 * mib)) }, [3]uint64{450, 600, 1000},
		},
		"a heavy build": {
			func(_ *report.Report, w *report.Workers) { w.RestBytes = new(uint64(550 * mib)) }, [3]uint64{550, 600, 1100},
		},
		"an unexplained peak": {
			func(r *report.Report, _ *report.Workers) { reporttest.SetPeak(r, 900, 900, 900) }, [3]uint64{900, 900, 1100},
		},
		"a wide range": {
			func(r *report.Report, _ *report.Workers) { reporttest.SetPeak(r, 500, 600, 700) }, [3]uint64{450, 700, 1200},
		},
	} {
		r := reporttest.Grown() // It has two workers of 250 MiB, beside 100 MiB.
		reporttest.SetPeak(r, 600, 600, 600)
		c.edit(r, r.Workers)
		if got := [3]uint64{r.PeakWith(1) / mib, r.PeakWith(2) / mib, r.PeakWith(4) / mib}; got != c.want {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestHowManyWorkersFit(t *testing.T) {
	r := reporttest.Starved() // Each of its workers keeps 1.25 CPUs busy.
	reporttest.SetPeak(r, 600, 600, 600)
	for room, want := range map[uint64]int{0: 0, 419: 0, 420: 1, 719: 1, 720: 2, 1320: 4, 1 << 43: 1 << 20} {
		if got := *r.FitByMemory(new(room * mib)); got != want {
			t.Errorf("%d fit in %d MiB, want %d", got, room, want)
		}
	}
	for cpus, want := range map[float64]int{0.5: 0, 0.75: 1, 1.5: 1, 2: 2, 4: 3, 16: 13} {
		if got := *r.FitByCPU(&cpus); got != want {
			t.Errorf("%d fit %v CPUs, want %d", got, cpus, want)
		}
	}
}

func TestOneMoreWorkerFitsRatherThanLeaveCPUsIdle(t *testing.T) {
	for _, c := range []struct {
		each, cpus float64
		want       int
	}{{1.5, 2, 2}, {1.8, 2, 1}, {1, 1.3, 1}, {1, 4.4, 4}, {3, 4, 2}} {
		r := report.Report{Workers: &report.Workers{EachCPUs: &c.each}}
		if got := *r.FitByCPU(&c.cpus); got != c.want {
			t.Errorf("%+v: %d fit", c, got)
		}
	}
}
