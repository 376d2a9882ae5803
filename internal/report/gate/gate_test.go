package gate_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/gate"
	"github.com/brood/brood/internal/report/reporttest"
)

func TestJudge(t *testing.T) {
	notPassed := func(verdict string) bool { return verdict != "passed" }
	mib := func(n uint64) *uint64 { return new(n * reporttest.MiB) }
	incomplete := func(r *report.Report) { r.Evidence.Complete = false }
	unknown := func(r *report.Report) { r.Totals = report.Totals{} }
	troubled := func(r *report.Report) { *r = *reporttest.Troubled() }
	open := func(r *report.Report) { r.Job.Open = true }
	unknownRenderer := func(r *report.Report) { r.Processes[4].PeakPrivateBytes = nil }
	unknownBrowser := func(r *report.Report) { r.Browsers[0].PeakPrivateBytes = nil }
	singleProcess := func(r *report.Report) {
		r.Processes[1].Flags = []string{"--single-process"}
		r.Processes[1].PeakPrivateBytes = mib(600)
	}
	foldedRenderer := func(r *report.Report) {
		r.Folded = []report.Folded{{Processes: 1, PeakPrivateBytes: mib(600), RendererPeakBytes: mib(600)}}
	}
	for _, c := range []struct {
		name     string
		edit     func(*report.Report)
		limits   gate.Limits
		verdicts string
		words    []string
	}{
		{"no gates", troubled, gate.Limits{}, "", nil},
		{"at the limit", nil, gate.Limits{MaxMemory: mib(400), MaxRenderer: mib(220)}, "passed passed", nil},
		{"clean", nil, gate.Limits{FailOnLeak: true, FailOnCrash: true, RequireComplete: true}, "passed passed passed", nil},
		{"a byte over", nil, gate.Limits{MaxMemory: new(*mib(400) - 1)}, "failed", []string{"1 B over"}},
		{"peak", nil, gate.Limits{MaxMemory: mib(300)}, "failed",
			[]string{"400 MiB", "300 MiB", `in test "pays by card"`, "renderer (pid 1005) 220 MiB"}},
		{"extensions count", nil, gate.Limits{MaxRenderer: mib(30)}, "failed", []string{"pid 1005", "extension (pid 1006)"}},
		{"exceeded on any evidence", incomplete, gate.Limits{MaxMemory: mib(300)}, "failed", nil},
		{"unproven", incomplete, gate.Limits{MaxMemory: mib(500), FailOnLeak: true}, "unproven unproven",
			[]string{"incomplete"}},
		{"required", incomplete, gate.Limits{MaxMemory: mib(500), RequireComplete: true}, "unproven failed", nil},
		{"unknown peak", unknown, gate.Limits{MaxMemory: mib(500), RequireComplete: true}, "unproven failed",
			[]string{"unknown"}},
		{"unknown renderer", unknownRenderer, gate.Limits{MaxRenderer: mib(500)}, "unproven", nil},
		{"unknown browser", unknownBrowser, gate.Limits{MaxRenderer: mib(500)}, "unproven", []string{"chromium (pid 1001)"}},
		{"single process", singleProcess, gate.Limits{MaxRenderer: mib(500), FailOnCrash: true}, "unproven passed", nil},
		{"open, but required", open, gate.Limits{RequireComplete: true}, "failed", []string{"still open"}},
		{"open job", open, gate.Limits{MaxMemory: mib(500)}, "unproven", []string{"open"}},
		{"stopped for memory", stoppedBy(report.StoppedByMemory), gate.Limits{MaxMemory: mib(500), FailOnLeak: true},
			"unproven unproven", []string{"--stop-at"}},
		{"timed out", stoppedBy(report.StoppedByTimeout), gate.Limits{FailOnCrash: true, RequireComplete: true},
			"unproven failed", []string{"--timeout"}},
		{"exceeded before the stop", stoppedBy(report.StoppedByTimeout), gate.Limits{MaxMemory: mib(300)}, "failed", nil},
		{"folded renderer", foldedRenderer, gate.Limits{MaxRenderer: mib(500)}, "failed", []string{"folded"}},
		{"leak", troubled, gate.Limits{FailOnLeak: true}, "failed",
			[]string{"2 processes", "server (pid 1007) and 1 more", `in test "pays by card"`}},
		{"crash", troubled, gate.Limits{FailOnCrash: true}, "failed", []string{"pid 1005", "OOM", `in test "logs in"`}},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := reporttest.Clean()
			r.Resolution.Memory = report.Counted
			reporttest.SetPeak(r, 400, 400, 400)
			r.Totals.PeakMemoryAt = r.Totals.PeakAt
			for _, h := range r.AtPeak {
				r.AtMemoryPeak = append(r.AtMemoryPeak, report.Part{Process: &h.Process, PrivateBytes: h.PrivateBytes})
			}
			if c.edit != nil {
				c.edit(r)
			}
			failed := c.limits.Judge(r)
			var verdicts []string
			for _, g := range r.Gates {
				verdicts = append(verdicts, string(g.Verdict))
			}
			got := strings.Join(verdicts, " ")
			if got != c.verdicts || failed != slices.ContainsFunc(verdicts, notPassed) {
				t.Fatalf("verdicts %q, failed %v; want %q", got, failed, c.verdicts)
			}
			for _, word := range c.words {
				if !strings.Contains(r.Gates[0].Message, word) {
					t.Errorf("no %q in %q", word, r.Gates[0].Message)
				}
			}
		})
	}
}

func TestTheMarkBehindAPeak(t *testing.T) {
	r := reporttest.Clean()
	mark := func(name string, mib uint64, from, peakAt report.Millis) report.Mark {
		return report.Mark{
			Name: name, PeakPrivateBytes: new(mib * reporttest.MiB), PeakAt: &peakAt,
			Spans: []report.Span{{Started: from, Ended: 8000}},
		}
	}
	r.Marks = []report.Mark{
		mark("suite", 400, 0, 4200), mark("test", 300, 3500, 4200), mark("other worker", 350, 4000, 7000),
	}
	gate.Limits{MaxMemory: new(uint64), MaxRenderer: new(uint64)}.Judge(r)
	memory, renderer := r.Gates[0].Message, r.Gates[1].Message
	if !strings.Contains(memory, `in mark "test"`) || !strings.Contains(renderer, `220 MiB, peaked in "pays by card"`) {
		t.Errorf("%+v", r.Gates)
	}
}
