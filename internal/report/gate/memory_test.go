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
	counted, sampled := reporttest.Counted, reporttest.Sampled
	privateOnly := reporttest.Clean
	docker := func(r *report.Report) { r.Job.DaemonClients = []string{"docker"} }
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
		{"a daemon's work", counted, docker, 600 * mib, report.Unproven, "ran docker"},
		{"over without the daemon's work", counted, docker, 500 * mib, report.Failed, "over the limit"},
		{"a warning's text decides nothing", counted, func(r *report.Report) { r.Warnings = []string{"the job ran docker"} },
			600 * mib, report.Passed, ""},
		{"sampled over", sampled, nil, 500 * mib, report.Failed, "100 MiB over"},
		{"bound over", sampled, nil, 850*mib - 1, report.Unproven, "may have reached 850 MiB"},
		{"bound within", sampled, nil, 850 * mib, report.Passed, "upper bound of 850 MiB"},
		{"bound within but incomplete", sampled, incomplete, 850 * mib, report.Unproven, "incomplete"},
		{"bound within but for a daemon", sampled, docker, 850 * mib, report.Unproven, "docker"},
		{"no bound", sampled, func(r *report.Report) { r.Totals.PeakMemoryUpperBytes = nil },
			1 << 40, report.Unproven, "no upper bound"},
		{"unknown method", counted, func(r *report.Report) { r.Resolution.Memory = "guessed" }, 1 << 40, report.Unproven, ""},
		{"private within", privateOnly, nil, 1 << 40, report.Unproven, "shared memory is unknown"},
		{"private over", privateOnly, nil, 300 * mib, report.Failed, "private memory peaked at 400 MiB"},
		{"no figure", privateOnly, func(r *report.Report) { r.Totals.PeakPrivateBytes = nil },
			0, report.Unproven, "unknown"},
		{"memory below its private part", counted, func(r *report.Report) { *r.Totals.PeakMemoryBytes = 0 },
			300 * mib, report.Failed, "400 MiB"},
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
				failed := gate.Limits{MaxMemory: &c.limit, RequireComplete: strict}.Judge(r)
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
