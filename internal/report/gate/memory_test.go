package gate_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/gate"
	"github.com/brood/brood/internal/report/reporttest"
)

func TestMaxMemory(t *testing.T) {
	const mib = reporttest.MiB
	counted, sampled, doubted := reporttest.Counted, reporttest.Sampled, reporttest.Doubted
	privateOnly := reporttest.Clean
	peak := func(lower, best, upper uint64, doubts ...string) func(*report.Report) {
		return func(r *report.Report) { reporttest.SetPeak(r, lower, best, upper, doubts...) }
	}
	incomplete := func(r *report.Report) { r.Evidence.Complete = false }
	for _, c := range []struct {
		name   string
		report func() *report.Report
		edit   func(*report.Report)
		limit  uint64
		want   report.Verdict
		words  string
	}{
		{"at the limit", counted, nil, 600 * mib, report.Passed, "memory peaked at 600 MiB, within"},
		{"a byte over", counted, nil, 600*mib - 1, report.Failed,
			`in test "logs in", with 400 MiB shared: chromium (pid 1001) 80.0 MiB; node`},
		{"incomplete", counted, incomplete, 600 * mib, report.Unproven, "incomplete"},
		{"open", counted, func(r *report.Report) { r.Job.Open = true }, 600 * mib, report.Unproven, "open"},
		{"no upper end", counted, peak(600, 600, 0, "the job ran docker"), 1 << 40, report.Unproven,
			"within the limit of 1.00 TiB, but the true peak may be higher: the job ran docker"},
		{"over without an upper end", counted, peak(600, 600, 0, "the job ran docker"), 500 * mib, report.Failed,
			"100 MiB over the limit of 500 MiB, in test"},
		{"a warning's text decides nothing", counted, func(r *report.Report) { r.Warnings = []string{"the job ran docker"} },
			600 * mib, report.Passed, ""},

		{"a byte below the lower end", doubted, nil, 410*mib - 1, report.Failed, "and certainly reached 410 MiB"},
		{"at the lower end", doubted, nil, 410 * mib, report.Unproven,
			"190 MiB over the limit of 410 MiB, but the true peak may be anywhere from 410 MiB to 850 MiB: " +
				"up to 190 MiB were given back with MADV_FREE; the daemon nx grew by 250 MiB"},
		{"a byte below the upper end", doubted, nil, 850*mib - 1, report.Unproven, "within the limit of 850 MiB, but"},
		{"at the upper end", doubted, nil, 850 * mib, report.Passed, "as is the upper end of its range, 850 MiB"},
		{"inside a narrow range", counted, peak(598, 600, 603), 601 * mib, report.Unproven,
			"too close to call, as it is only known to within 5.00 MiB"},
		{"wide without a doubt", counted, peak(100, 600, 700), 601 * mib, report.Unproven, "from 100 MiB to 700 MiB"},

		{"samples prove it", sampled, nil, 500 * mib, report.Failed, "100 MiB over"},
		{"samples suggest it", sampled, nil, 560 * mib, report.Unproven, "from 550 MiB upwards: memory was only sampled"},
		{"samples bound nothing", sampled, peak(550, 600, 850), 1 << 40, report.Unproven, "from 550 MiB upwards"},
		{"private within", privateOnly, nil, 1 << 40, report.Unproven, "shared memory is unknown"},
		{"private over", privateOnly, nil, 300 * mib, report.Failed, "private memory peaked at 400 MiB"},
		{"more than the private part is proven", privateOnly,
			func(r *report.Report) { *r.Totals.PeakMemoryLowerBytes = 500 * mib },
			450 * mib, report.Failed, "memory peaked at 500 MiB, 50.0 MiB over"},
		{"no figure", privateOnly, func(r *report.Report) { r.Totals = report.Totals{} }, 0, report.Unproven, "unknown"},
		{"no breakdown", counted, func(r *report.Report) { r.AtMemoryPeak, r.Totals.PeakMemoryAt = nil, nil },
			0, report.Failed, ""},
		{"a part too large", counted, func(r *report.Report) { r.AtMemoryPeak[0].SharedBytes = 1 << 53 },
			0, report.Failed, "with 600 MiB shared"},
	} {
		t.Run(c.name, func(t *testing.T) {
			for _, strict := range []bool{false, true} {
				r := c.report()
				if c.edit != nil {
					c.edit(r)
				}
				failed := gate.Limits{MaxMemory: &c.limit, AllowUnproven: true, RequireComplete: strict}.Judge(r)
				g := r.Gates[0]
				if g.Name != "max-memory" || g.Verdict != c.want || !strings.Contains(g.Message, c.words) {
					t.Errorf("%+v, want %s and %q", g, c.want, c.words)
				}
				if failed != (c.want == report.Failed || strict && c.want == report.Unproven) {
					t.Errorf("strict %v: failed is %v", strict, failed)
				}
			}
		})
	}
}

func TestRankingFollowsTheHeadline(t *testing.T) {
	r := reporttest.Counted()
	private := report.Browser{Root: "private", PeakPrivateBytes: r.Totals.PeakPrivateBytes}
	r.Browsers = slices.Insert(r.Browsers, 0, report.Browser{Root: "unknown"}, private)
	r.Leaks = []report.Leak{
		{Root: "private", PrivateBytes: new(uint64(5))},
		{Root: "shared", PrivateBytes: new(uint64(2)), SharedBytes: new(uint64(4))},
	}
	browsers := r.HeaviestBrowsers()
	got := []string{
		r.RankedMarks()[0].Name, reporttest.Clean().RankedMarks()[0].Name,
		browsers[0].Root, browsers[1].Root, r.HeaviestLeaks()[0].Root,
	}
	if want := []string{"logs in", "pays by card", "p1", "private", "shared"}; !slices.Equal(got, want) {
		t.Errorf("the heaviest are %q, want %q", got, want)
	}
}
