package otlp_test

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	tracepb "go.opentelemetry.io/proto/slim/otlp/trace/v1"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/testing/protocmp"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/reporttest"
	"github.com/brood/brood/internal/testkit/otlptest"
	"github.com/brood/brood/internal/view/otlp"
)

const mib = int64(reporttest.MiB)

func spansOf(r *report.Report) []*tracepb.Span { return slices.Collect(otlp.Spans(r, otlp.Options{})) }

func named(t *testing.T, spans []*tracepb.Span, name string) *tracepb.Span {
	t.Helper()
	i := slices.IndexFunc(spans, func(s *tracepb.Span) bool { return s.Name == name })
	if i < 0 {
		t.Fatalf("no span is named %q", name)
	}
	return spans[i]
}

// wantValues takes nil for a value that must be absent.
func wantValues(t *testing.T, got, want map[string]any) {
	t.Helper()
	for key, value := range want {
		if got[key] != value {
			t.Errorf("%s is %#v, want %#v", key, got[key], value)
		}
	}
}

func TestEachTryIsASpanBelowTheJob(t *testing.T) {
	r := reporttest.Starved()
	r.Marks = append(r.Marks,
		report.Mark{Name: "build", Kind: report.StepMark, Spans: []report.Span{{Ended: 900}}},
		report.Mark{Name: "a.test.js", Kind: report.FileMark, Spans: []report.Span{{Ended: 900}}})
	spans := spansOf(r)
	job := spans[0]
	if job.Name != "jest" || job.ParentSpanId != nil || job.EndTimeUnixNano-job.StartTimeUnixNano != 9e9 {
		t.Errorf("the job's span is %v", job)
	}
	var tries []string
	for _, s := range spans[1:] {
		if !bytes.Equal(s.ParentSpanId, job.SpanId) || !bytes.Equal(s.TraceId, job.TraceId) {
			t.Errorf("%s is not below the job", s.Name)
		}
		if v := otlptest.Values(s.Attributes); v["brood.kind"] != "process" {
			tries = append(tries,
				fmt.Sprintln(s.Name, v["test.case.name"], v["brood.try"], v["test.case.result.status"], s.Status.GetCode()))
		}
	}
	if diff := cmp.Diff([]string{
		"logs in logs in 1 fail STATUS_CODE_ERROR\n", "logs in logs in 2 pass STATUS_CODE_UNSET\n",
		"pays by card pays by card 1 pass STATUS_CODE_UNSET\n", "build <nil> 1 <nil> STATUS_CODE_UNSET\n",
	}, tries); diff != "" {
		t.Error(diff)
	}
	slow := named(t, spans, "pays by card")
	if want := time.Date(2026, 1, 2, 3, 4, 8, 0, time.UTC).UnixNano(); slow.StartTimeUnixNano != uint64(want) {
		t.Errorf("the test begins at %d, want %d", slow.StartTimeUnixNano, want)
	}
	wantValues(t, otlptest.Values(slow.Attributes), map[string]any{
		"brood.memory.grew": 220 * mib, "brood.cpu.time": 3.0, "brood.cpu.starved_time": 3.5, "brood.pace": "starved",
		"process.pid": int64(1000),
	})
	wantValues(t, otlptest.Values(named(t, spans, "build").Attributes),
		map[string]any{"brood.memory.grew": nil, "brood.cpu.time": nil, "process.pid": nil})
}

func TestNotableProcesses(t *testing.T) {
	spans := spansOf(reporttest.Troubled())
	died := otlptest.OfKind(spans, "process")[0]
	if died.Name != "renderer" || !strings.HasPrefix(died.Status.GetMessage(), "was OOM-killed") {
		t.Errorf("the first process is %v", died)
	}
	wantValues(t, otlptest.Values(died.Attributes), map[string]any{
		"error.type": "oom", "process.pid": int64(1005), "process.parent_pid": int64(1002), "process.exit.code": nil,
		"process.executable.name": "chromium", "brood.exit.signal": "SIGKILL", "brood.memory.peak_private": 220 * mib,
	})
	wantValues(t, otlptest.Values(named(t, spans, "server").Attributes), map[string]any{
		"brood.running": true, "brood.leak.processes": int64(2), "brood.leak.memory": 18 * mib, "brood.cpu.time": nil,
	})
	wantValues(t, otlptest.Values(named(t, spans, "chromium").Attributes),
		map[string]any{"brood.browser.family": "chromium", "brood.browser.memory.peak": 340 * mib})
	if got := len(otlptest.OfKind(spans, "process")); got != 10 {
		t.Errorf("%d spans for 10 processes, some of which are notable twice", got)
	}
}

func TestSpansAreBoundedAndTheRestIsCounted(t *testing.T) {
	r := reporttest.Clean()
	tries := make([]report.Span, otlp.MaxTries+7)
	for i := range tries {
		tries[i].Ended = report.Millis(1 + i)
	}
	tries[0].Outcome = new(report.TestFailed)
	r.Marks = []report.Mark{{Name: "again", Kind: report.TestMark, Spans: tries}}
	r.Processes, r.Browsers = nil, nil
	for i := range 150 {
		id := fmt.Sprint("q", i)
		r.Processes = append(r.Processes, report.Process{ID: id, Program: &report.Program{}})
		r.Deaths = append(r.Deaths, report.Death{Process: id, Cause: report.Fault})
	}
	r.Totals.Deaths = new(1000)

	spans := spansOf(r)
	if want := 1 + otlp.MaxTries + otlp.MaxPerReason; len(spans) != want {
		t.Errorf("%d spans, want %d", len(spans), want)
	}
	wantValues(t, otlptest.Values(spans[0].Attributes),
		map[string]any{"brood.omitted.tries": int64(7), "brood.omitted.processes": int64(900)})
	ids := map[string]bool{}
	for _, s := range spans {
		ids[string(s.SpanId)] = true
	}
	if len(ids) != len(spans) {
		t.Errorf("%d IDs for %d spans", len(ids), len(spans))
	}
	first, last := named(t, spans, "again"), spans[len(spans)-1]
	if first.Status == nil || last.EndTimeUnixNano-last.StartTimeUnixNano != 9e6 {
		t.Errorf("want the failed try, and then the longest down to 9 ms; got %v and %v", first, last)
	}
}

func TestASavedReportHasTheSameSpans(t *testing.T) {
	r := reporttest.Named(reporttest.Attack + "\xff\xfe")
	r.Job.StartedAt = r.Job.StartedAt.Add(123456789)
	var saved bytes.Buffer
	if err := report.WriteJSON(&saved, r); err != nil {
		t.Fatal(err)
	}
	loaded, err := report.Read(&saved)
	if err != nil {
		t.Fatal(err)
	}
	spans := spansOf(r)
	if diff := cmp.Diff(spans, spansOf(loaded), protocmp.Transform()); diff != "" {
		t.Error(diff)
	}
	opts := otlp.Options{Resource: map[string]string{"\xff": "\xff"}}
	for _, message := range []proto.Message{
		&tracepb.ScopeSpans{Spans: spans}, otlp.TraceResource(r, opts), otlp.Metrics(r, opts),
	} {
		if _, err := proto.Marshal(message); err != nil {
			t.Errorf("%T: %v", message, err)
		}
	}

	r.Job.StartedAt = r.Job.StartedAt.Add(1)
	if other := spansOf(r)[0]; bytes.Equal(other.TraceId, spans[0].TraceId) || bytes.Equal(other.SpanId, spans[0].SpanId) {
		t.Error("another job has the same IDs")
	}
}

func TestArgumentsAreNotSent(t *testing.T) {
	r := reporttest.Troubled()
	for _, p := range r.Processes {
		p.Argv = []string{"deploy", "--token=swordfish"}
		p.Flags = []string{"--user-data-dir=swordfish"}
	}
	if all := fmt.Sprint(spansOf(r), otlp.Metrics(r, otlp.Options{})); strings.Contains(all, "swordfish") {
		t.Errorf("an argument is in %s", all)
	}
}

func TestParent(t *testing.T) {
	const trace, span = "4bf92f3577b34da6a3ce929d0e0e4736", "00f067aa0ba902b7"
	for _, good := range []string{"00-" + trace + "-" + span + "-01", "01-" + trace + "-" + span + "-00-more"} {
		parent, err := otlp.ParseParent(good)
		if err != nil {
			t.Fatalf("%s: %v", good, err)
		}
		spans := slices.Collect(otlp.Spans(reporttest.Clean(), otlp.Options{Parent: parent}))
		if hex.EncodeToString(spans[1].TraceId) != trace || hex.EncodeToString(spans[0].ParentSpanId) != span {
			t.Errorf("%s gives %v", good, spans[0])
		}
	}
	for _, bad := range []string{
		"x", "00-" + trace + "-" + span, "00-" + trace + "-" + span + "-01-more", "ff-" + trace + "-" + span + "-01",
		"00-" + span + "-" + span + "-01", "00-" + trace + "-0000000000000000-01", "00-" + trace + "-" + span + "-zz",
	} {
		if _, err := otlp.ParseParent(bad); err == nil {
			t.Errorf("%s was accepted", bad)
		}
	}
}

func TestResult(t *testing.T) {
	stoppedBy := func(cause report.StopCause) report.Job {
		return report.Job{Status: new(143), Stopped: &report.Stopped{Cause: cause}}
	}
	failedGate := []report.Gate{{Name: "max-memory", FailsBuild: true}}
	for name, c := range map[string]struct {
		job     report.Job
		gates   []report.Gate
		want    any
		isError bool
	}{
		"passed":    {job: report.Job{Status: new(0)}, want: "success"},
		"failed":    {job: report.Job{Status: new(1)}, want: "failure", isError: true},
		"gate":      {job: report.Job{Status: new(0)}, gates: failedGate, want: "failure", isError: true},
		"memory":    {job: stoppedBy(report.StoppedByMemory), want: "failure", isError: true},
		"timeout":   {job: stoppedBy(report.StoppedByTimeout), want: "timeout", isError: true},
		"cancelled": {job: stoppedBy(report.StoppedBySignal), want: "cancellation"},
		"open":      {job: report.Job{Open: true}, gates: failedGate},
		"no status": {},
	} {
		job := spansOf(&report.Report{Job: c.job, Gates: c.gates})[0]
		got := otlptest.Values(job.Attributes)["cicd.pipeline.task.run.result"]
		if got != c.want || (job.Status != nil) != c.isError {
			t.Errorf("%s: the result is %v, and the status %v", name, got, job.Status)
		}
	}
}
