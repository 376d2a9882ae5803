package summary

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/reporttest"
	"github.com/brood/brood/internal/view/digest"
)

// overloaded is a browser suite with names of a usual length, in which tests were starved, failed and were retried.
func overloaded() *report.Report {
	r := reporttest.Starved()
	retried := r.Marks[0]
	retried.Spans[0].Timing = reporttest.Timing(630, 1900, 1400, report.Starved)
	failed := retried
	failed.Spans = []report.Span{retried.Spans[0], retried.Spans[0]}
	for i := range 12 {
		m := []report.Mark{retried, failed, r.Marks[1]}[i%3]
		m.Name = fmt.Sprint("checkout.spec.ts > a customer with a coupon > pays by card ", i)
		r.Marks = append(r.Marks, m)
	}
	r.Marks = r.Marks[2:]
	return r
}

func TestAnOverloadedSuiteFitsOneScreen(t *testing.T) {
	for _, style := range []Style{{}, {Terminal: true, Blocks: true}} {
		out := render(t, Write, overloaded(), style)
		t.Log("\n" + out)
		mustFit(t, out, screenHeight)
		mustSay(t, out, "9.0 s Starved 12 of 12 tests", "Failed 2.1 s starved checkout", "Retried 2.1 s starved checkout",
			"Slowest 5.0 s starved checkout", "Peak 600 MiB", "CPU 5.3 s used")
	}
}

func TestRowsThatSayNothingAreLeftOut(t *testing.T) {
	r := reporttest.Starved()
	r.Browsers, r.Workers, r.Host.MemoryLimitBytes = nil, nil, nil
	r.Totals.Timing = reporttest.Timing(5, 0, 0, report.Waiting)
	reporttest.SetPeak(r, 2, 2, 2)
	r.Totals.PeakPrivateBytes = r.Totals.PeakMemoryBytes
	r.AtMemoryPeak = []report.Part{
		{Process: new("p0"), PrivateBytes: 1 << 20}, {Process: new("p1"), PrivateBytes: 1 << 20},
	}
	r.Processes = r.Processes[:2]
	for i := range 2 {
		r.Processes[i].PeakPrivateBytes = new(uint64(1 << 20))
		r.Marks[i] = report.Mark{Name: fmt.Sprint(i), Kind: report.StepMark, Duration: new(report.Millis(3))}
		r.Marks[i].GrewBytes = new(uint64(8 << 10))
	}
	out := render(t, Write, r, Style{Blocks: true})
	labels := strings.Join(regexp.MustCompile(`(?m)^  \w+`).FindAllString(out, -1), "")
	if labels != "  Peak  CPU  Processes  Steps  Evidence" || strings.Contains(out, "0 B") || strings.Contains(out, "▁") {
		t.Errorf("got:\n%s", out)
	}
}

func TestLittleOfAPeakIsLeftUnnamedInAnyRoom(t *testing.T) {
	r := reporttest.Counted()
	r.AtMemoryPeak = []report.Part{{SharedBytes: 30 * reporttest.MiB}}
	for i, size := range []uint64{150, 120, 90, 90, 60, 60} {
		r.AtMemoryPeak = append(r.AtMemoryPeak, report.Part{Process: &r.Processes[i].ID, PrivateBytes: size * reporttest.MiB})
	}
	for rows := 1; rows <= maxEntries; rows++ {
		p := &page{r: r, d: digest.New(r, maxEntries), room: room{kinds: rows}}
		p.breakdown()
		out := strings.Join(p.lines, "\n")
		mustFit(t, out, rows+1)
		mustSay(t, out, "node test.js 25%", "browser 20%", "renderer 20%", "gpu 15%", "zygote 15%")
	}
}
