package report_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/brood/brood/internal/estimate"
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/reporttest"
)

func TestAVerdictHoldsForEveryValueInTheRanges(t *testing.T) {
	const far = 20 // This stands for any value above an unbounded range's lower end.
	random := rand.New(rand.NewPCG(1, 2))
	pick := func() (r estimate.Range, last uint64) {
		r.Lower = random.Uint64N(6)
		if random.IntN(4) == 0 {
			return r, far
		}
		r.Upper = new(r.Lower + random.Uint64N(4))
		return r, *r.Upper
	}
	for range 2000 {
		figure, lastFigure := pick()
		limit, lastLimit := pick()
		var anyOver, anyWithin bool
		for f := figure.Lower; f <= lastFigure; f++ {
			for l := limit.Lower; l <= lastLimit; l++ {
				anyOver = anyOver || f > l
				anyWithin = anyWithin || f <= l
			}
		}
		if got := report.Judge(figure, limit); (got == report.Passed) == anyOver || (got == report.Failed) == anyWithin {
			t.Fatalf("%v against %v is %s", figure, limit, got)
		}
	}
}

func TestARangeIsNarrowWithin2PercentOr8MiB(t *testing.T) {
	const mib = reporttest.MiB
	for _, c := range []struct{ best, narrow uint64 }{{20 * mib, 8 * mib}, {1000 * mib, 20 * mib}} {
		r := estimate.Range{Lower: c.best - c.narrow, Best: c.best, Upper: &c.best}
		wasWide := r.IsWide()
		r.Lower--
		if wasWide || !r.IsWide() {
			t.Errorf("%v: wide is %v, and %v for one byte more", r, wasWide, r.IsWide())
		}
	}
}

func TestAReportWithoutARangeGetsOne(t *testing.T) {
	// The minimal report has a private peak of 460 MiB, and a process of 221 MiB.
	const peak = `"leaked": 0, "peak_memory_bytes": 524288000`
	with := func(sections string, pairs ...string) string {
		return edited(append(pairs, `"leaked": 0`, peak, `"source": "bpf"`, sections)...)
	}
	const counted, sampled = `"resolution": {"memory": "counted"}`, `"resolution": {"memory": "sampled"}`
	for _, c := range []struct{ stored, want string }{
		{with(counted), "500 MiB to 500 MiB"},
		{with(counted, `"complete": true`, `"complete": false`), "500 MiB upwards: the evidence is incomplete"},
		{with(counted + `, "job": {"daemon_clients": ["gradle"]}`), "500 MiB upwards: the job ran gradle"},
		{with(counted + `, "job": {"daemon_clients": ["` + strings.Repeat("ж", 9000) + `"]}`),
			"500 MiB upwards: the job ran ж"},
		{with(counted + `, "job": {"container_tracking": "partial"}`), "500 MiB upwards: the job may have containers"},
		{with(counted, "482344960", "999999999"), "500 MiB upwards: the peak is below its own private part"},
		{with(sampled, `"leaked": 0`, peak+`, "peak_memory_upper_bytes": 600000000`),
			"221 MiB upwards: memory was only sampled"},
		{reporttest.Minimal, "460 MiB upwards: shared memory is unknown"},
	} {
		r := read(t, c.stored)
		got := r.PeakRange().String() + ": " + strings.Join(r.Totals.PeakMemoryDoubts, "; ")
		if !strings.HasPrefix(got, c.want) {
			t.Errorf("got %.200q, want %q", got, c.want)
		}
		if changes := cmp.Diff(r.Totals, read(t, encode(t, r)).Totals); changes != "" {
			t.Errorf("%s: saved again, it reads differently:\n%s", c.want, changes)
		}
	}
	if got := read(t, edited("482344960", "null")).PeakRange(); got != nil {
		t.Errorf("a report without a peak has the range %v", got)
	}
}
