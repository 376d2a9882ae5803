package diff

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/reporttest"
)

func TestMaxMemoryGrowth(t *testing.T) {
	n := func(n uint64) *uint64 { return &n }
	for _, c := range []struct {
		old, now      *uint64
		limit, source string
		want          report.Verdict
	}{
		{n(1000), n(1100), "10%", "bpf", report.Passed},
		{n(1000), n(1101), "10%", "bpf", report.Failed},
		{n(1000), n(1007), "0.7 %", "bpf", report.Passed},
		{n(1000), n(10), "0%", "bpf", report.Passed},
		{n(1 << 52), n(1<<52 + 1), "0%", "bpf", report.Failed},
		{n(0), n(1), "1000%", "bpf", report.Failed},
		{n(0), n(0), "0%", "bpf", report.Passed},
		{n(0), n(1024), "1K", "bpf", report.Passed},
		{nil, n(1), "10%", "bpf", report.Unproven},
		{n(1), nil, "10%", "bpf", report.Unproven},
		{n(1000), n(1000), "10%", "procfs", excused},
		{n(1000), n(2000), "10%", "procfs", report.Failed},
	} {
		before, after := reporttest.Counted(), reporttest.Counted()
		for r, peak := range map[*report.Report]*uint64{before: c.old, after: c.now} {
			r.Totals.PeakMemoryBytes, r.Totals.PeakPrivateBytes = peak, peak
			r.Totals.PeakMemoryLowerBytes, r.Totals.PeakMemoryUpperBytes = peak, peak
		}
		after.Source = c.source
		t.Run(c.limit, func(t *testing.T) { wantMemoryVerdict(t, c.limit, c.want, before, after) })
	}
}

// excused stands for an unproven gate that does not fail the build.
const excused report.Verdict = "excused"

func outcome(g report.Gate) report.Verdict {
	if g.Verdict == report.Unproven && !g.FailsBuild {
		return excused
	}
	return g.Verdict
}

// wantMemoryVerdict checks --max-memory-growth under each flag for doubts, and returns the gate.
func wantMemoryVerdict(t *testing.T, limit string, want report.Verdict, reports ...*report.Report) report.Gate {
	t.Helper()
	var growth Growth
	if err := growth.Set(limit); err != nil {
		t.Fatal(err)
	}
	judge := func(limits Limits, wantFailed bool) report.Gate {
		t.Helper()
		d := Compare(reports...)
		limits.MaxMemoryGrowth = growth
		if failed, err := d.Judge(limits); err != nil || failed != wantFailed {
			t.Fatalf("%+v: got %+v, failed %v, %v; want %s", limits, d.Gates, failed, err, want)
		}
		return d.Gates[0]
	}
	judge(Limits{AllowUnproven: true}, want == report.Failed)
	judge(Limits{RequireComplete: true}, want != report.Passed)
	gate := judge(Limits{}, want == report.Failed || want == report.Unproven)
	if outcome(gate) != want {
		t.Errorf("got %+v, want %s", gate, want)
	}
	return gate
}

func TestGrowthRefusesWithAnExample(t *testing.T) {
	for _, value := range []string{"", "10", "0.1", "%", "-5%", "1,5%", "1e9%", "1/2%", "NaN%"} {
		if err := new(Growth).Set(value); err == nil || !strings.Contains(err.Error(), "10%") {
			t.Errorf("%q: %v", value, err)
		}
	}
}

func TestTables(t *testing.T) {
	before, after := reporttest.Clean(), reporttest.Troubled()
	after.Marks[0].Name = "signs up"
	for r, grew := range map[*report.Report]uint64{before: 400, after: 300} {
		r.Marks[0].GrewBytes, r.Marks[1].GrewBytes = new(uint64(200*reporttest.MiB)), new(grew*reporttest.MiB)
	}
	after.Totals.PeakRSSBytes = nil
	after.Timeline = nil
	d := Compare(before, after)
	var rows []Row
	for _, table := range d.Tables(10) {
		rows = append(rows, table.Rows...)
	}
	for _, want := range []Row{
		{"RSS peak", "900 MiB", "unknown", "", "", "", "", 0},
		{"renderer", "220 MiB", "unknown", "", "", "", "", 0},
		{"leaked", "0", "2", "+2", "", "", "", 1},
		{"server", "0", "1", "+1", "new", "", "", 1},
		{"pays by card", "400 MiB", "300 MiB", "-100 MiB", "-25.0%", "", "", -1},
		{"signs up", "none", "200 MiB", "", "new", "", "", 0},
		{"logs in", "200 MiB", "none", "", "gone", "", "", 0},
	} {
		if !slices.Contains(rows, want) {
			t.Errorf("no %v in %v", want, rows)
		}
	}
	if len(d.Warnings) != 1 || !strings.Contains(d.Warnings[0], "new report's evidence is incomplete") {
		t.Errorf("warnings: %q", d.Warnings)
	}
}

func TestNoRowRepeatsTheHeadline(t *testing.T) {
	of := func(mib uint64) *report.Report {
		r := withMark("pays", 10, 50)
		reporttest.SetPeak(r, mib, mib, mib)
		peak := r.Totals.PeakMemoryBytes
		r.Totals.PeakPrivateBytes, r.Totals.PeakPrivateUpperBytes, r.Totals.PeakSharedBytes = peak, peak, new(uint64)
		r.Marks[0].PeakMemoryBytes, r.Marks[0].PeakPrivateBytes = peak, peak
		return r
	}
	d := Compare(of(123), of(456))
	if got := fmt.Sprint(d.Tables(10)); !strings.Contains(d.Headline(), "456 MiB") || strings.Contains(got, "456 MiB") {
		t.Errorf("below %q are %s", d.Headline(), got)
	}
}

func TestDeathsAreCompared(t *testing.T) {
	withDeaths := func(n *int) *report.Report { return &report.Report{Totals: report.Totals{Deaths: n}} }
	if c := Compare(withDeaths(new(0)), withDeaths(new(3))).Totals.Deaths; c.Delta == nil || *c.Delta != 3 {
		t.Errorf("from no deaths to three is %+v", c)
	}
	if c := Compare(withDeaths(nil), withDeaths(new(3))).Totals.Deaths; c.Old != nil || c.Delta != nil {
		t.Errorf("from an unknown number of deaths to three is %+v", c)
	}
}

func TestJSONIsSafeInALog(t *testing.T) {
	var out strings.Builder
	if err := WriteJSON(&out, Compare(reporttest.Clean(), reporttest.Named("##[error]\u009b"))); err != nil {
		t.Fatal(err)
	}
	if got := out.String(); !strings.Contains(got, `"name": "#\u0023[error]\u009b"`) || strings.Contains(got, "##") {
		t.Error(got)
	}
}
