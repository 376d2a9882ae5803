// Package otlptest is a small OTLP receiver on a loopback port, for quick tests and the benchmarks. test/collector has
// the tests with the real one.
package otlptest

import (
	"compress/gzip"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"

	metricsservice "go.opentelemetry.io/proto/slim/otlp/collector/metrics/v1"
	traceservice "go.opentelemetry.io/proto/slim/otlp/collector/trace/v1"
	commonpb "go.opentelemetry.io/proto/slim/otlp/common/v1"
	metricspb "go.opentelemetry.io/proto/slim/otlp/metrics/v1"
	tracepb "go.opentelemetry.io/proto/slim/otlp/trace/v1"
	"google.golang.org/protobuf/proto"
)

// Receiver keeps what it is sent. It takes a path that ends in "traces" for spans, and any other for metrics.
type Receiver struct {
	*httptest.Server
	intercept Interceptor

	mu       sync.Mutex
	received Received
}

// Received is all that a receiver has got.
type Received struct {
	// Requests includes the intercepted ones.
	Requests []*http.Request
	Spans    []*tracepb.Span
	Metrics  []*metricspb.Metric
}

// An Interceptor sees each request first. It returns true if it has dealt with it, and nothing is kept then.
type Interceptor func(w http.ResponseWriter, r *http.Request) bool

// Hang never answers.
func Hang(_ http.ResponseWriter, r *http.Request) bool {
	_, _ = io.Copy(io.Discard, r.Body) // Only then does the server notice that the client has gone.
	<-r.Context().Done()
	return true
}

// New returns a receiver that is not started yet. intercept may be nil.
func New(intercept Interceptor) *Receiver {
	c := &Receiver{intercept: intercept}
	c.Server = httptest.NewUnstartedServer(http.HandlerFunc(c.serve))
	return c
}

// Start returns a receiver that serves plain HTTP until it is closed.
func Start(intercept Interceptor) *Receiver {
	c := New(intercept)
	c.Start()
	return c
}

// Variable is the setting that makes brood send here.
func (c *Receiver) Variable() string { return "OTEL_EXPORTER_OTLP_ENDPOINT=" + c.URL }

// Received returns what has arrived so far.
func (c *Receiver) Received() Received {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.received
}

func (c *Receiver) serve(w http.ResponseWriter, r *http.Request) {
	c.mu.Lock()
	c.received.Requests = append(c.received.Requests, r.Clone(r.Context()))
	c.mu.Unlock()
	if c.intercept != nil && c.intercept(w, r) {
		return
	}
	if err := c.keep(r); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	w.Header().Set("Content-Type", "application/x-protobuf")
}

func (c *Receiver) keep(r *http.Request) (err error) {
	var reader io.Reader = r.Body
	if r.Header.Get("Content-Encoding") == "gzip" {
		if reader, err = gzip.NewReader(r.Body); err != nil {
			return err
		}
	}
	body, err := io.ReadAll(reader)
	if err != nil {
		return err
	}
	var traces traceservice.ExportTraceServiceRequest
	var metrics metricsservice.ExportMetricsServiceRequest
	if strings.HasSuffix(r.URL.Path, "traces") {
		err = proto.Unmarshal(body, &traces)
	} else {
		err = proto.Unmarshal(body, &metrics)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, resource := range traces.ResourceSpans {
		for _, scope := range resource.ScopeSpans {
			c.received.Spans = append(c.received.Spans, scope.Spans...)
		}
	}
	for _, resource := range metrics.ResourceMetrics {
		for _, scope := range resource.ScopeMetrics {
			c.received.Metrics = append(c.received.Metrics, scope.Metrics...)
		}
	}
	return err
}

// OfKind returns the spans whose brood.kind is this one.
func OfKind(spans []*tracepb.Span, kind string) []*tracepb.Span {
	return slices.DeleteFunc(slices.Clone(spans), func(s *tracepb.Span) bool {
		return Values(s.Attributes)["brood.kind"] != kind
	})
}

// Values turns attributes into strings, int64s, float64s and bools.
func Values(attributes []*commonpb.KeyValue) map[string]any {
	values := map[string]any{}
	for _, attribute := range attributes {
		value := attribute.Value.ProtoReflect()
		values[attribute.Key] = value.Get(value.WhichOneof(value.Descriptor().Oneofs().Get(0))).Interface()
	}
	return values
}
