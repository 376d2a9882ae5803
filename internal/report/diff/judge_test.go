package diff

import (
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
		report.StoppedByMemory:  report.Unproven,
		report.StoppedByTimeout: report.Unproven,
		report.StoppedBySignal:  report.Passed,
	} {
		after := reporttest.Counted()
		after.Job.Stopped = &report.Stopped{Cause: cause}
		t.Run(string(cause), func(t *testing.T) { wantMemoryVerdict(t, "10%", want, reporttest.Counted(), after) })
	}
}

func TestGrowthAcrossWaysOfMeasuring(t *testing.T) {
	const pass, fail, unproven = report.Passed, report.Failed, report.Unproven
	const oldLacks, newLacks = "old report lacks the peak", "new report lacks the peak"
	privateOnly := func(private, upper uint64) *report.Report { return measured(report.Sampled, private, upper, 0, 0) }
	exact := func(private, memory uint64) *report.Report {
		return measured(report.Counted, private, 2*private, memory, 0)
	}
	samples := func(private, memory, upper uint64) *report.Report {
		return measured(report.Sampled, private, private+20, memory, upper)
	}
	docker, incomplete := exact(100, 200), exact(100, 200)
	docker.Job.DaemonClients = []string{"docker"}
	incomplete.Evidence.Complete = false
	for _, c := range []struct {
		name          string
		before, after *report.Report
		want          report.Verdict
		warning       string
	}{
		{"at the limit", exact(100, 200), exact(110, 220), pass, ""},
		{"more shared", exact(100, 200), exact(100, 221), fail, ""},
		{"shared became private", exact(100, 200), exact(200, 200), pass, ""},
		{"a daemon's work", exact(100, 200), docker, unproven, ""},
		{"incomplete", exact(100, 200), incomplete, unproven, "incomplete"},

		{"a baseline without shared memory", privateOnly(100, 300), exact(100, 100), unproven, oldLacks},
		{"shared memory is found", privateOnly(100, 100), exact(100, 1500), unproven, oldLacks},
		{"copies are found", privateOnly(100, 300), exact(330, 330), unproven, oldLacks},
		{"copies are sampled", privateOnly(100, 300), samples(300, 300, 320), unproven, oldLacks},
		{"more than copies explain", privateOnly(100, 300), exact(331, 331), fail, oldLacks},
		{"a baseline without a bound", privateOnly(100, 0), exact(900, 900), unproven, oldLacks},
		{"a baseline without a figure", privateOnly(0, 0), exact(900, 900), unproven, oldLacks},

		{"neither has shared memory", privateOnly(100, 300), privateOnly(100, 300), unproven, ""},
		{"neither, and growth", privateOnly(100, 300), privateOnly(200, 400), unproven, ""},
		{"neither, and much growth", privateOnly(100, 300), privateOnly(400, 400), fail, ""},
		{"a new report without shared memory", exact(100, 200), privateOnly(100, 110), unproven, newLacks},
		{"its private part alone grew", exact(100, 200), privateOnly(221, 300), fail, newLacks},

		{"samples within their bound", samples(100, 200, 300), samples(100, 200, 220), pass, ""},
		{"samples whose bound is over", samples(100, 200, 300), samples(100, 200, 221), unproven, ""},
		{"samples without a bound", samples(100, 200, 300), samples(100, 200, 0), unproven, ""},
		{"samples that grew", samples(100, 200, 300), samples(111, 221, 300), fail, ""},
		{"counted after samples", samples(100, 200, 300), exact(132, 330), unproven, "old report only sampled"},
		{"more than samples can miss", samples(100, 200, 300), exact(133, 331), fail, "old report only sampled"},
		{"samples after counting", exact(100, 200), samples(90, 200, 220), pass, "new report only sampled"},
		{"an unknown method", exact(100, 200), measured("guessed", 100, 0, 200, 0), unproven, "new report only sampled"},
	} {
		t.Run(c.name, func(t *testing.T) {
			wantMemoryVerdict(t, "10%", c.want, c.before, c.after)
			warnings := strings.Join(Compare(c.before, c.after).Warnings, "\n")
			if (warnings == "") != (c.warning == "") || !strings.Contains(warnings, c.warning) {
				t.Errorf("the warnings are %q, want %q", warnings, c.warning)
			}
		})
	}
}

func TestMemoryGrowthNamesItsCause(t *testing.T) {
	after := reporttest.Counted()
	*after.Totals.PeakMemoryBytes += 300 * reporttest.MiB
	*after.Marks[0].PeakMemoryBytes += 300 * reporttest.MiB
	after.AtMemoryPeak[3].SharedBytes += 300 * reporttest.MiB
	d := Compare(reporttest.Counted(), after)
	if _, err := d.Judge(Limits{MaxMemoryGrowth: Growth{given: "1B", bytes: 1}}); err != nil {
		t.Fatal(err)
	}
	const want = `the memory peak grew by 300 MiB (+50.0%), from 600 MiB to 900 MiB, over the limit of 1B, ` +
		`mostly in shared memory, in test "logs in"`
	if got := d.Gates[0]; got.Message != want || *got.Value != 300*reporttest.MiB {
		t.Errorf("%+v, want %q", got, want)
	}
	if marks := d.Tables(10)[1]; marks.Title != "Memory peak by test" || marks.Rows[0].Delta != "+300 MiB" {
		t.Errorf("the second table is %+v", marks)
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
