package diff

import (
	"slices"
	"strings"
	"testing"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/reporttest"
)

// measured returns a report with peaks in MiB. Zero is unknown.
func measured(method report.Method, private, privateUpper, memory, memoryUpper uint64) *report.Report {
	size := func(mib uint64) *uint64 {
		if mib == 0 {
			return nil
		}
		return new(mib * reporttest.MiB)
	}
	r := reporttest.Clean()
	r.Resolution.Memory = method
	r.Totals.PeakPrivateBytes, r.Totals.PeakPrivateUpperBytes = size(private), size(privateUpper)
	r.Totals.PeakMemoryBytes, r.Totals.PeakMemoryUpperBytes = size(memory), size(memoryUpper)
	return r
}

func TestAStoppedJobProvesNoGrowth(t *testing.T) {
	for cause, want := range map[report.StopCause]report.Verdict{
		report.StoppedByMemory: report.Unproven, report.StoppedByTimeout: report.Unproven, report.StoppedBySignal: report.Passed,
	} {
		var limits Limits
		if err := limits.MaxGrowth.Set("10%"); err != nil {
			t.Fatal(err)
		}
		after := reporttest.Clean()
		after.Job.Stopped = &report.Stopped{Cause: cause}
		d := Compare(reporttest.Clean(), after)
		if _, err := d.Judge(limits); err != nil || d.Gates[0].Verdict != want {
			t.Errorf("%s: %+v, %v; want %s", cause, d.Gates, err, want)
		}
	}
}

func TestGrowthAcrossWaysOfMeasuring(t *testing.T) {
	const pass, fail, unproven = report.Passed, report.Failed, report.Unproven
	older := func(private, upper uint64) *report.Report { return measured("", private, upper, 0, 0) }
	exact := func(private, memory uint64) *report.Report {
		return measured(report.Counted, private, 2*private, memory, 0)
	}
	samples := func(private, memory, upper uint64) *report.Report {
		return measured(report.Sampled, private, private+20, memory, upper)
	}
	docker, incomplete := exact(100, 200), exact(100, 200)
	docker.Job.DaemonClients, incomplete.Evidence.Complete = []string{"docker"}, false
	for _, c := range []struct {
		name            string
		before, after   *report.Report
		memory, private report.Verdict
		warning         string
	}{
		{"at the limit", exact(100, 200), exact(110, 220), pass, pass, ""},
		{"more shared", exact(100, 200), exact(100, 221), fail, pass, ""},
		{"shared became private", exact(100, 200), exact(200, 200), pass, fail, ""},
		{"a daemon's work", exact(100, 200), docker, unproven, pass, ""},
		{"incomplete", exact(100, 200), incomplete, unproven, unproven, "incomplete"},

		{"an upgrade", older(100, 300), exact(100, 100), unproven, pass, "old report did not count"},
		{"an upgrade that finds shared memory", older(100, 100), exact(100, 1500), unproven, pass, "old report did not count"},
		{"an upgrade that finds copies", older(100, 300), exact(330, 330), unproven, unproven, "old report did not count"},
		{"an upgrade that samples copies", older(100, 300), samples(300, 300, 320), unproven, unproven, "old report did not count"},
		{"more than copies explain", older(100, 300), exact(331, 331), fail, fail, "old report did not count"},
		{"a baseline without a bound", older(100, 0), exact(900, 900), unproven, unproven, "old report did not count"},
		{"a baseline without a figure", older(0, 0), exact(900, 900), unproven, unproven, "old report did not count"},

		{"both older", older(100, 300), older(100, 300), unproven, pass, ""},
		{"both older, and growth", older(100, 300), older(200, 400), unproven, fail, ""},
		{"both older, and much growth", older(100, 300), older(400, 400), fail, fail, ""},
		{"an older agent", exact(100, 200), older(100, 110), unproven, pass, "new report did not count"},
		{"an older agent may hide copies", exact(100, 200), older(100, 111), unproven, unproven, "new report did not count"},
		{"an older agent sees growth", exact(100, 200), older(221, 300), fail, fail, "new report did not count"},

		{"samples within their bound", samples(100, 200, 300), samples(100, 200, 220), pass, pass, ""},
		{"samples whose bound is over", samples(100, 200, 300), samples(100, 200, 221), unproven, pass, ""},
		{"samples without a bound", samples(100, 200, 300), samples(100, 200, 0), unproven, pass, ""},
		{"samples that grew", samples(100, 200, 300), samples(111, 221, 300), fail, fail, ""},
		{"samples without shared memory", samples(100, 0, 0), samples(100, 0, 0), unproven, pass, ""},
		{"counted after samples", samples(100, 200, 300), exact(132, 330), unproven, unproven, "old report only sampled"},
		{"more than samples can miss", samples(100, 200, 300), exact(133, 331), fail, fail, "old report only sampled"},
		{"samples after counting", exact(100, 200), samples(90, 200, 220), pass, pass, "new report only sampled"},
		{"an unknown method", exact(100, 200), measured("guessed", 100, 0, 200, 0), unproven, unproven, "new report only sampled"},
	} {
		t.Run(c.name, func(t *testing.T) {
			var limit Growth
			if err := limit.Set("10%"); err != nil {
				t.Fatal(err)
			}
			for _, strict := range []bool{false, true} {
				d := Compare(c.before, c.after)
				failed, err := d.Judge(Limits{MaxMemoryGrowth: limit, MaxGrowth: limit, RequireComplete: strict})
				if err != nil || d.Gates[0].Verdict != c.memory || d.Gates[1].Verdict != c.private {
					t.Fatalf("%+v, %v; want %s and %s", d.Gates, err, c.memory, c.private)
				}
				verdicts := []report.Verdict{c.memory, c.private}
				if failed != (slices.Contains(verdicts, fail) || strict && slices.Contains(verdicts, unproven)) {
					t.Errorf("strict %v: failed is %v", strict, failed)
				}
				if all := strings.Join(d.Warnings, "\n"); (all == "") != (c.warning == "") || !strings.Contains(all, c.warning) {
					t.Errorf("the warnings are %q, want %q", all, c.warning)
				}
			}
		})
	}
}

func TestMemoryGrowthNamesItsCause(t *testing.T) {
	after := reporttest.Counted()
	for _, figure := range []*uint64{after.Totals.PeakMemoryBytes, after.Marks[0].PeakMemoryBytes, &after.AtMemoryPeak[3].SharedBytes} {
		*figure += 300 * reporttest.MiB
	}
	d := Compare(reporttest.Counted(), after)
	if _, err := d.Judge(Limits{MaxMemoryGrowth: Growth{given: "1B", bytes: 1}}); err != nil {
		t.Fatal(err)
	}
	const want = `the memory peak grew by 300 MiB (+50.0%), from 600 MiB to 900 MiB, over the limit of 1B, mostly in shared memory, in mark "logs in"`
	if got := d.Gates[0]; got.Message != want || *got.Value != 300*reporttest.MiB {
		t.Errorf("%+v, want %q", got, want)
	}
	if marks := d.Tables(10)[1]; marks.Title != "Memory peak by mark" || marks.Rows[0].Delta != "+300 MiB" {
		t.Errorf("the second table is %+v", marks)
	}
}

func TestAnOlderReportsMemoryIsUnknown(t *testing.T) {
	d := Compare(reporttest.Clean(), reporttest.Counted())
	if got := d.Headline(); got != "the private peak stayed at 400 MiB" {
		t.Errorf("the headline is %q", got)
	}
	if got := d.Tables(10)[0].Rows[0]; got != (Row{Name: "memory peak", Old: "unknown", New: "600 MiB"}) {
		t.Errorf("the first row is %+v", got)
	}
}
