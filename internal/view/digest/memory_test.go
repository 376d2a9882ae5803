package digest

import (
	"fmt"
	"strings"
	"testing"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/reporttest"
)

const mib = reporttest.MiB

func brief(s Section) string {
	var parts []string
	for _, e := range s.Entries {
		parts = append(parts, fmt.Sprint(*e.Bytes/mib, " ", e.What))
	}
	return strings.Join(parts, ", ")
}

func TestBreakdownIsOfTheHeadline(t *testing.T) {
	counted, privateOnly := New(reporttest.Counted(), 5), New(reporttest.Clean(), 5)
	for want, got := range map[string]Section{
		"400 shared memory, 80 browser, 60 node test.js, 60 other processes": counted.Kinds.Fit(5),
		"400 shared memory, 120 other processes, 80 browser":                 counted.Kinds.Fit(3),

		"400 shared memory, 80 chromium (pid 1001), 60 node test.js (pid 1000), 60 other processes": counted.Holders.Fit(5),
		"220 renderer, 100 other processes, 80 browser":                                             privateOnly.Kinds.Fit(3),
	} {
		if brief(got) != want {
			t.Errorf("got %s, want %s", brief(got), want)
		}
	}
}

func TestBreakdownAddsUpInAnyRoom(t *testing.T) {
	many, edited := reporttest.Counted(), reporttest.Counted()
	many.AtMemoryPeak = many.AtMemoryPeak[3:]
	for _, p := range many.Processes {
		many.AtMemoryPeak = append(many.AtMemoryPeak, report.Part{Process: &p.ID, PrivateBytes: 21 * mib})
	}
	edited.AtMemoryPeak[0].PrivateBytes = 1 << 50
	for _, r := range []*report.Report{reporttest.Clean(), reporttest.Counted(), many, edited} {
		d := New(r, 1)
		peak, _ := r.Headline()
		for n := 2; n < 12; n++ {
			for _, section := range []Section{d.Kinds.Fit(n), d.Holders.Fit(n)} {
				var sum uint64
				for _, e := range section.Entries {
					sum += *e.Bytes
				}
				if sum != *peak || len(section.Entries) > n {
					t.Errorf("in %d entries, %d MiB became: %s", n, *peak/mib, brief(section))
				}
			}
		}
	}
}

func TestAPeakWithoutPartsIsNotCalledPrivate(t *testing.T) {
	r := reporttest.Counted()
	r.AtMemoryPeak = nil
	r.Totals.PeakSharedBytes = nil
	if got := SplitPeak(r).String(); got != "up to 400 MiB private and unknown shared" {
		t.Errorf("the split is %q", got)
	}
	if d := New(r, 5); d.Kinds.Fit(5).Total+d.Holders.Fit(5).Total > 0 {
		t.Error("a breakdown was made up")
	}
}

func TestLeftIsSaidWhenItMatters(t *testing.T) {
	leak := func(shared uint64) func(*report.Report) {
		return func(r *report.Report) {
			r.Processes[1].Leaked = true
			r.Leaks = []report.Leak{{Root: "p1", SharedBytes: &shared}}
		}
	}
	for name, test := range map[string]struct {
		edit func(*report.Report)
		want string
	}{
		"all ended":      {func(*report.Report) {}, "until they are removed"},
		"little":         {func(r *report.Report) { *r.Totals.SharedBytes = mib }, ""},
		"unknown":        {func(r *report.Report) { r.Totals.SharedBytes = nil }, ""},
		"open":           {func(r *report.Report) { r.Job.Open = true }, ""},
		"a leak has all": {leak(64 * mib), ""},
		"a leak has few": {leak(mib), "outlived the job"},
	} {
		r := reporttest.Counted()
		*r.Totals.SharedBytes = 64 * mib
		test.edit(r)
		if got := New(r, 5).Left; (got == nil) != (test.want == "") || got != nil && !strings.HasSuffix(got.What, test.want) {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

// A report lists no holder that was folded, and none at all once an audit has corrected the peak.
func TestTheTimelineNamesWhatTheHoldersLeaveOut(t *testing.T) {
	r := reporttest.Grown()
	r.AtMemoryPeak = r.AtMemoryPeak[2:]
	r.AtMemoryPeak[0].PrivateBytes = 200 * mib
	const want = "400 shared memory, 80 browser, 55 jest, 30 gpu, 20 renderer, 10 zygote, 5 other processes"
	if got := brief(New(r, 5).Kinds.Fit(10)); got != want {
		t.Errorf("got %s", got)
	}
	r.Timeline = r.Timeline[2:]
	if got := brief(New(r, 5).Kinds.Fit(10)); got != "400 shared memory, 200 other processes" {
		t.Errorf("samples of other moments gave %s", got)
	}
}
