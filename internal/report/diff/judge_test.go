package diff

import (
	"strings"
	"testing"

	"github.com/brood/brood/internal/estimate"
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/reporttest"
)

// ranged returns a report with a peak and its range in MiB. An upper end of 0 is none.
func ranged(lower, best, upper uint64, doubts ...string) *report.Report {
	r := reporttest.Counted()
	reporttest.SetPeak(r, lower, best, upper, doubts...)
	return r
}

func exact(peak uint64) *report.Report { return ranged(peak, peak, peak) }

func sampled(lower, best uint64) *report.Report {
	r := ranged(lower, best, 0, "memory was only sampled")
	r.Resolution.Memory = report.Sampled
	return r
}

func privateOnly(peak uint64) *report.Report {
	r := reporttest.Clean()
	r.Resolution.Memory = ""
	*r.Totals.PeakPrivateBytes = peak * reporttest.MiB
	*r.Totals.PeakMemoryLowerBytes = peak * reporttest.MiB
	return r
}

func TestGrowthOfRanges(t *testing.T) {
	const pass, fail, unproven = report.Passed, report.Failed, report.Unproven
	type reports = []*report.Report
	withDaemon := sampled(100, 200)
	withDaemon.Job.DaemonClients = []string{"gradle"}
	collected := ranged(200, 200, 0, estimate.OutdatedAdapter)
	lossy := exact(200)
	lossy.Evidence = report.Evidence{LostEvents: 1}
	wide := ranged(100, 200, 300, "a doubt")
	narrow := ranged(198, 200, 202)
	unbounded := ranged(200, 200, 0, "the job ran docker")
	for _, c := range []struct {
		name, limit string
		reports     reports
		want        report.Verdict
		words       string
	}{
		{"at the limit", "10%", reports{exact(200), exact(220)}, pass, "within the limit"},
		{"over it", "10%", reports{exact(200), exact(221)}, fail, "over the limit"},

		// 10% above the old range is 110 to 330 MiB, and 50M above it is 150 to 350 MiB.
		{"within for the lowest old peak", "10%", reports{wide, exact(110)}, pass, "shrank"},
		{"not for the lowest", "10%", reports{wide, exact(111)}, unproven,
			"within the limit of 10%, but the old peak may be anywhere from 100 MiB to 300 MiB: a doubt"},
		{"within for the highest", "10%", reports{wide, exact(330)}, unproven, "over the limit of 10%, but the old peak"},
		{"over for the highest", "10%", reports{wide, exact(331)}, fail, ""},
		{"a size, within", "50M", reports{wide, exact(150)}, pass, ""},
		{"a size, between", "50M", reports{wide, exact(350)}, unproven, ""},
		{"a size, over", "50M", reports{wide, exact(351)}, fail, ""},
		{"the largest size", "18446744073709551615B", reports{wide, wide}, pass, ""},

		{"the new upper end is within", "10%", reports{exact(200), ranged(100, 200, 220)}, pass, ""},
		{"the new upper end is over", "10%", reports{exact(200), ranged(100, 200, 221)}, unproven, "the new peak may be"},
		{"the new lower end is within", "10%", reports{exact(200), ranged(220, 500, 500)}, unproven, "over the limit"},
		{"no new upper end", "10%", reports{exact(200), unbounded}, unproven, "may be higher: the job ran docker"},
		{"over without it", "10%", reports{exact(100), unbounded}, fail, ""},
		{"no old upper end", "10%", reports{unbounded, exact(900)}, unproven, "docker"},
		{"an updated adapter", "10%", reports{collected, exact(900)}, excused, "outdated adapter"},
		{"an outdated one", "10%", reports{collected, collected}, unproven, "outdated adapter"},
		{"within without it", "10%", reports{unbounded, exact(220)}, pass, ""},

		{"a narrow report with itself", "0%", reports{narrow, narrow}, pass, "stayed at 200 MiB"},
		{"growth inside narrow ranges", "0%", reports{narrow, ranged(199, 201, 203)}, unproven, "within 8.00 MiB"},
		{"growth beyond them", "0%", reports{narrow, ranged(203, 205, 207)}, fail, ""},
		{"a wide report with itself", "10%", reports{wide, wide}, unproven, "each peak may be anywhere"},

		{"samples that grew", "10%", reports{sampled(0, 200), sampled(0, 221)}, fail, ""},
		{"samples that did not", "10%", reports{sampled(200, 200), sampled(200, 200)}, excused, "only sampled"},
		{"old samples without a daemon's work", "10%", reports{withDaemon, sampled(900, 900)}, unproven, ""},
		{"counted after samples", "10%", reports{sampled(200, 200), exact(900)}, excused, "the old peak"},
		{"samples within the limit", "10%", reports{exact(200), sampled(100, 220)}, excused, "the new peak"},
		{"new samples without a daemon's work", "10%", reports{sampled(200, 200), withDaemon}, unproven, ""},
		{"lost events", "10%", reports{lossy, exact(200)}, unproven, "the old report's evidence is incomplete"},
		{"samples after counting", "10%", reports{exact(200), sampled(220, 900)}, unproven, "the new peak"},
		{"samples that prove growth", "10%", reports{exact(200), sampled(221, 900)}, fail, ""},

		{"old shared memory is unknown", "10%", reports{privateOnly(100), exact(900)}, unproven, "the peak grew by 800"},
		{"within its private part", "10%", reports{privateOnly(100), exact(110)}, pass, ""},
		{"new shared memory is unknown", "10%", reports{exact(200), privateOnly(100)}, unproven, "is unknown"},
		{"its private part alone grew", "10%", reports{exact(200), privateOnly(221)}, fail, ""},
		{"both are unknown", "10%", reports{privateOnly(100), privateOnly(900)}, unproven, "the private peak grew"},

		{"one unbounded of three", "10%", reports{exact(200), unbounded, exact(190), exact(221)}, fail, ""},
		{"one unbounded of two", "10%", reports{exact(200), unbounded, exact(900)}, unproven, "docker"},
		{"one wide of three", "10%", reports{exact(200), wide, exact(200), exact(220)}, pass, ""},
		{"the mean of two", "10%", reports{exact(200), wide, exact(275)}, unproven, "from 150 MiB to 250 MiB"},
		{"one that lacks the figure", "10%", reports{exact(200), privateOnly(10), exact(221)}, fail, "from 200 MiB"},
	} {
		t.Run(c.name, func(t *testing.T) {
			if got := wantMemoryVerdict(t, c.limit, c.want, c.reports...); !strings.Contains(got.Message, c.words) {
				t.Errorf("no %q in %q", c.words, got.Message)
			}
		})
	}
}

func TestWarningsOnWaysOfMeasuring(t *testing.T) {
	for want, pair := range map[string][2]*report.Report{
		"":                          {sampled(100, 200), sampled(100, 200)},
		"old report lacks the peak": {privateOnly(100), exact(200)},
		"new report lacks the peak": {exact(200), privateOnly(100)},
		"old report only sampled":   {sampled(100, 200), exact(200)},
		"new report only sampled":   {exact(200), sampled(100, 200)},
	} {
		got := strings.Join(Compare(pair[:]...).Warnings, "\n")
		if (got == "") != (want == "") || !strings.Contains(got, want) {
			t.Errorf("the warnings are %q, want %q", got, want)
		}
	}
}

func TestOnlyWideRangesHaveRows(t *testing.T) {
	rows := Compare(exact(200), ranged(100, 200, 0, "a doubt")).Tables(1)[0].Rows
	if rows[0].New != "100 MiB" || rows[1] != (Row{Name: "upper end of the peak", Old: "200 MiB", New: "unknown"}) {
		t.Errorf("the rows are %+v", rows)
	}
	outlier := ranged(100, 200, 300, "a doubt")
	d := Compare(exact(200), outlier, exact(200), ranged(198, 200, 202))
	if rows := d.Tables(1)[0].Rows; rows[0].Name != "shared peak" || len(d.Caveats())+len(d.PeakMemoryDoubts.Old) > 0 {
		t.Errorf("narrow ranges have the rows %+v, and the caveats %q", rows, d.Caveats())
	}
}

func TestMemoryGrowthNamesItsCause(t *testing.T) {
	after := reporttest.Counted()
	reporttest.SetPeak(after, 900, 900, 900)
	*after.Marks[0].PeakMemoryBytes += 300 * reporttest.MiB
	after.AtMemoryPeak[3].SharedBytes += 300 * reporttest.MiB
	d := Compare(reporttest.Counted(), after)
	if _, err := d.Judge(Limits{MaxMemoryGrowth: Growth{given: "1B", amount: 1}}); err != nil {
		t.Fatal(err)
	}
	const want = `the memory peak grew by 300 MiB (+50.0%), from 600 MiB to 900 MiB, over the limit of 1B, ` +
		`mostly in shared memory, in test "logs in"`
	if got := d.Gates[0]; got.Message != want || *got.Value != 300*reporttest.MiB {
		t.Errorf("%+v, want %q", got, want)
	}
}

func TestAnUnknownPeakIsShownAsUnknown(t *testing.T) {
	d := Compare(reporttest.Clean(), reporttest.Counted())
	if got := d.Headline(); got != "the private peak stayed at 400 MiB" {
		t.Errorf("the headline is %q", got)
	}
	if got := d.Tables(10)[0].Rows[0]; got != (Row{Name: "memory peak", Old: "unknown", New: "600 MiB"}) {
		t.Errorf("the first row is %+v", got)
	}
}
