package collector_test

import (
	"encoding/hex"
	"path/filepath"
	"testing"
	"time"

	"github.com/brood/brood/internal/report/reporttest"
	"github.com/brood/brood/internal/testkit"
	"github.com/brood/brood/internal/testkit/broodtest"
	"github.com/brood/brood/internal/testkit/otlptest"
)

func TestARunArrivesBelowItsParent(t *testing.T) {
	isolate(t, func(traceStore *otlptest.Receiver) {
		const trace, parent = "4bf92f3577b34da6a3ce929d0e0e4736", "00f067aa0ba902b7"
		result := broodtest.Run(t, broodtest.Options{
			Flags: []string{"--otlp", "--name", "e2e \xff", "--grace", "0"},
			Env:   []string{endpoint, "TRACEPARENT=00-" + trace + "-" + parent + "-01"},
		}, "sh", "-c", `"$0" mark --kind test "$1"; sh -c 'kill -SEGV $$'; sleep 600 &`, testkit.Brood(t), "pays \xff")
		testkit.Eventually(t, "the spans", func() bool { return len(traceStore.Received().Spans) > 0 })

		spans := traceStore.Received().Spans
		if hex.EncodeToString(spans[0].TraceId) != trace || hex.EncodeToString(spans[0].ParentSpanId) != parent {
			t.Errorf("the job is %v", spans[0])
		}
		found := map[any]bool{}
		for _, span := range spans {
			for _, value := range otlptest.Values(span.Attributes) {
				found[value] = true
			}
		}
		for _, want := range []string{"e2e \ufffd", "pays \ufffd", "SIGSEGV", "left"} {
			if !found[want] {
				t.Errorf("no attribute is %q in %v", want, spans)
			}
		}
		var peak map[string]float64
		testkit.Eventually(t, "the metrics", func() bool {
			peak = query(t, "max_over_time(brood_job_memory_peak_bytes[1h])", "{{cicd_pipeline_task_name}}", time.Now())
			return len(peak) > 0
		})
		if want, _ := result.Headline(); peak["e2e \ufffd"] != float64(*want) {
			t.Errorf("the peak is %v, and %d in the report", peak, *want)
		}
	})
}

func TestNoneOf20000TestsIsDropped(t *testing.T) {
	isolate(t, func(traceStore *otlptest.Receiver) {
		r := reporttest.Suite(20_000, 500)
		r.Job.StartedAt = time.Now().Add(-time.Hour)
		path := broodtest.WriteReport(t, r, filepath.Join(t.TempDir(), "suite.json"))
		const tries = 20_400 // Every 50th test has two.
		sendReport(t, path)
		sendReport(t, path, "OTEL_EXPORTER_OTLP_COMPRESSION=gzip")

		testkit.Eventually(t, "all tries, twice", func() bool {
			spans := traceStore.Received().Spans
			return len(spans) >= 2*tries && len(otlptest.OfKind(spans, "test")) == 2*tries
		})
		names, ids := map[string]bool{}, map[string]bool{}
		for _, span := range otlptest.OfKind(traceStore.Received().Spans, "test") {
			names[span.Name] = true
			ids[string(span.TraceId)+string(span.SpanId)] = true
		}
		if len(names) != 20_000 || len(ids) != tries {
			t.Errorf("%d names and %d IDs", len(names), len(ids))
		}
	})
}
