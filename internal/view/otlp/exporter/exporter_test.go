package exporter_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	metricsservice "go.opentelemetry.io/proto/slim/otlp/collector/metrics/v1"
	traceservice "go.opentelemetry.io/proto/slim/otlp/collector/trace/v1"
	"google.golang.org/protobuf/proto"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/reporttest"
	"github.com/brood/brood/internal/testkit/otlptest"
	"github.com/brood/brood/internal/view/otlp/exporter"
)

const (
	prefix = "OTEL_EXPORTER_OTLP_"
	secret = "swordfish"
)

// getenv takes NAME=VALUE, of which the last counts.
func getenv(variables ...string) func(string) string {
	return func(name string) (value string) {
		for _, variable := range variables {
			if rest, ok := strings.CutPrefix(variable, name+"="); ok {
				value = rest
			}
		}
		return value
	}
}

func start(t *testing.T, intercept otlptest.Interceptor) *otlptest.Receiver {
	receiver := otlptest.Start(intercept)
	t.Cleanup(receiver.Close)
	return receiver
}

// newExporter sends to the receiver, with a timeout that a busy machine does not reach.
func newExporter(t *testing.T, receiver *otlptest.Receiver, variables ...string) *exporter.Exporter {
	t.Helper()
	all := append([]string{receiver.Variable(), prefix + "TIMEOUT=120000"}, variables...)
	e, warnings, err := exporter.FromEnv(getenv(all...))
	if err != nil || len(warnings) > 0 {
		t.Fatal(err, warnings)
	}
	return e
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) || strings.Contains(err.Error(), secret) {
		t.Errorf("the error is %q, want %q and no secret", err, words)
	}
}

func TestALargeSuiteArrivesWhole(t *testing.T) {
	t.Parallel()
	for limit, wantsRefusal := range map[int64]bool{1_000_000: false, 200_000: true} {
		var refused atomic.Bool
		receiver := start(t, func(w http.ResponseWriter, r *http.Request) bool {
			if r.ContentLength <= limit {
				return false
			}
			refused.Store(true)
			w.WriteHeader(http.StatusRequestEntityTooLarge)
			return true
		})
		must(t, newExporter(t, receiver).Send(t.Context(), reporttest.Suite(3000, 500)))
		// Every 50th test has a second try.
		if got := len(otlptest.OfKind(receiver.Received().Spans, "test")); got != 3060 || refused.Load() != wantsRefusal {
			t.Errorf("under a limit of %d: %d tries, and refused is %v", limit, got, refused.Load())
		}
	}
}

func TestPassingFailuresAreRetried(t *testing.T) {
	t.Parallel()
	var requests atomic.Int32
	receiver := start(t, func(w http.ResponseWriter, _ *http.Request) bool {
		switch requests.Add(1) {
		case 1:
			w.WriteHeader(http.StatusServiceUnavailable)
		case 2:
			panic(http.ErrAbortHandler)
		default:
			return false
		}
		return true
	})
	must(t, newExporter(t, receiver).Send(t.Context(), reporttest.Clean()))
	if got := receiver.Received(); len(otlptest.OfKind(got.Spans, "test")) != 2 || len(got.Metrics) == 0 {
		t.Errorf("got %d spans and %d metrics", len(got.Spans), len(got.Metrics))
	}
}

func answer(code int, headers ...string) otlptest.Interceptor {
	return func(w http.ResponseWriter, r *http.Request) bool {
		for i := 0; i < len(headers); i += 2 {
			w.Header().Set(headers[i], headers[i+1])
		}
		w.WriteHeader(code)
		fmt.Fprint(w, r.Header, r.URL)
		return true
	}
}

func answerRaw(response string) otlptest.Interceptor {
	return func(w http.ResponseWriter, r *http.Request) bool {
		_, _ = io.Copy(io.Discard, r.Body)
		if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
			fmt.Fprint(conn, response)
			conn.Close()
		}
		return true
	}
}

func rejectSome(w http.ResponseWriter, r *http.Request) bool {
	var response proto.Message = &traceservice.ExportTraceServiceResponse{
		PartialSuccess: &traceservice.ExportTracePartialSuccess{RejectedSpans: 3, ErrorMessage: secret},
	}
	if strings.HasSuffix(r.URL.Path, "metrics") {
		response = &metricsservice.ExportMetricsServiceResponse{
			PartialSuccess: &metricsservice.ExportMetricsPartialSuccess{RejectedDataPoints: 1, ErrorMessage: secret},
		}
	}
	body, _ := proto.Marshal(response)
	w.Header().Set("Content-Type", "application/x-protobuf")
	_, _ = w.Write(body)
	return true
}

func TestFailuresShowNoSecret(t *testing.T) {
	t.Parallel()
	for words, intercept := range map[string]otlptest.Interceptor{
		"answered 401 Unauthorized; check": answer(http.StatusUnauthorized),
		"answered 400 Bad Request":         answerRaw("HTTP/1.1 400 " + secret + "\r\n\r\n"),
		"answered 429":                     answer(http.StatusTooManyRequests, "Retry-After", "3600"),
		"answered 413":                     answer(http.StatusRequestEntityTooLarge),
		"follows no redirect":              answer(http.StatusFound, "Location", "/"+secret),
		"a web page":                       answer(http.StatusOK, "Content-Type", "text/html"),
		"is not OTLP":                      answer(http.StatusOK, "Content-Type", "application/x-protobuf"),
		"no answer in HTTP":                answerRaw(secret + "\r\n\r\n"),
		"rejected 3 spans":                 rejectSome,
		"rejected 1 point":                 rejectSome,
	} {
		t.Run(words, func(t *testing.T) {
			t.Parallel()
			receiver := start(t, intercept)
			endpoint := strings.Replace(receiver.Variable(), "//", "//"+secret+":"+secret+"@", 1) + "/" + secret + "?" + secret
			e := newExporter(t, receiver, endpoint, prefix+"HEADERS=x-key="+secret)
			wantError(t, e.Send(t.Context(), reporttest.Clean()), words)
		})
	}
}

func TestTheTimeoutIsForAllBatches(t *testing.T) {
	t.Parallel()
	receiver := start(t, otlptest.Hang)
	err := newExporter(t, receiver, prefix+"TIMEOUT=300").Send(t.Context(), reporttest.Suite(3000, 500))
	wantError(t, err, "ran into the timeout of 300ms")
	if requests := len(receiver.Received().Requests); requests > 2 {
		t.Errorf("%d requests, want at most one for each signal", requests)
	}
}

func TestAFailureSaysHowMuchHasArrived(t *testing.T) {
	t.Parallel()
	var requests atomic.Int32
	receiver := start(t, func(w http.ResponseWriter, r *http.Request) bool {
		return requests.Add(1) > 1 && answer(http.StatusInternalServerError)(w, r)
	})
	err := newExporter(t, receiver, "OTEL_METRICS_EXPORTER=none").Send(t.Context(), reporttest.Suite(3000, 500))
	arrived := len(receiver.Received().Spans)
	wantError(t, err, fmt.Sprintf("took only %d,%03d spans, and then answered 500", arrived/1000, arrived%1000))
}

func TestAReportWithoutAStartIsRefused(t *testing.T) {
	t.Parallel()
	wantError(t, newExporter(t, start(t, nil)).Send(t.Context(), &report.Report{}), "when its job began")
}
