// Package exporter sends a job to an OpenTelemetry collector, over HTTP with protobuf.
//
// Headers and endpoints can hold credentials, and a server can echo them. So no error of this package quotes a
// variable's value, a URL beyond its host, or anything that a server has sent.
package exporter

import (
	"context"
	"fmt"
	"sync"

	metricsservice "go.opentelemetry.io/proto/slim/otlp/collector/metrics/v1"
	metricspb "go.opentelemetry.io/proto/slim/otlp/metrics/v1"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/text"
	"github.com/brood/brood/internal/view/otlp"
)

// Exporter sends reports. It is safe for concurrent use.
type Exporter struct {
	Options otlp.Options
	// An endpoint is nil if its signal is switched off.
	traces, metrics *endpoint
}

// Send sends a job's spans and metrics side by side. Each signal has its timeout once, for all requests and retries.
func (e *Exporter) Send(ctx context.Context, r *report.Report) error {
	if err := otlp.Check(r); err != nil {
		return err
	}
	var tracesErr, metricsErr error
	var wg sync.WaitGroup
	wg.Go(func() { tracesErr = e.traces.run(ctx, func(ctx context.Context) error { return e.sendSpans(ctx, r) }) })
	wg.Go(func() {
		metricsErr = e.metrics.run(ctx, func(ctx context.Context) error { return e.sendMetrics(ctx, r) })
	})
	wg.Wait()
	switch {
	case tracesErr != nil && metricsErr != nil && tracesErr.Error() == metricsErr.Error():
		return tracesErr
	case tracesErr != nil && metricsErr != nil:
		return fmt.Errorf("traces: %w; metrics: %w", tracesErr, metricsErr)
	case tracesErr != nil:
		return fmt.Errorf("traces: %w", tracesErr)
	case metricsErr != nil:
		return fmt.Errorf("metrics: %w", metricsErr)
	}
	return nil
}

func (e *Exporter) sendMetrics(ctx context.Context, r *report.Report) error {
	request := &metricsservice.ExportMetricsServiceRequest{
		ResourceMetrics: []*metricspb.ResourceMetrics{otlp.Metrics(r, e.Options)},
	}
	var response metricsservice.ExportMetricsServiceResponse
	if err := e.metrics.post(ctx, request, &response); err != nil {
		return err
	}
	return rejection(response.GetPartialSuccess().GetRejectedDataPoints(), "point", "points")
}

func rejection(count int64, singular, plural string) error {
	if count <= 0 {
		return nil
	}
	return fmt.Errorf("rejected %s; its log may say why", text.Count(int(count), singular, plural))
}
