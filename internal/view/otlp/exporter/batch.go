package exporter

import (
	"context"
	"errors"
	"fmt"

	traceservice "go.opentelemetry.io/proto/slim/otlp/collector/trace/v1"
	tracepb "go.opentelemetry.io/proto/slim/otlp/trace/v1"
	"google.golang.org/protobuf/proto"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/text"
	"github.com/brood/brood/internal/view/otlp"
)

// maxBatchBytes keeps a request under 1 MB, which is the default limit of nginx, and below that of collectors.
const maxBatchBytes = 900_000

// sendSpans goes on after a batch of which a part was rejected, and stops at any other failure.
func (e *Exporter) sendSpans(ctx context.Context, r *report.Report) error {
	b := batcher{Exporter: e, report: r, maxBytes: maxBatchBytes}
	var batch []*tracepb.Span
	var batchBytes int
	for span := range otlp.Spans(r, e.Options) {
		size := proto.Size(span)
		if batchBytes+size > b.maxBytes && len(batch) > 0 {
			if err := b.send(ctx, batch); err != nil {
				return b.withProgress(err)
			}
			batch = nil
			batchBytes = 0
		}
		batch = append(batch, span)
		batchBytes += size
	}
	if err := b.send(ctx, batch); err != nil {
		return b.withProgress(err)
	}
	return rejection(b.rejected, "span", "spans")
}

// batcher sends the spans of one report.
type batcher struct {
	*Exporter
	report         *report.Report
	maxBytes       int
	sent, rejected int64
}

// send halves a batch that the collector finds too large, and lowers the size of later ones.
func (b *batcher) send(ctx context.Context, spans []*tracepb.Span) error {
	request := &traceservice.ExportTraceServiceRequest{ResourceSpans: []*tracepb.ResourceSpans{{
		Resource:   otlp.TraceResource(b.report, b.Options),
		ScopeSpans: []*tracepb.ScopeSpans{{Scope: otlp.Scope(b.report), Spans: spans}},
	}}}
	var response traceservice.ExportTraceServiceResponse
	err := b.traces.post(ctx, request, &response)
	if errors.Is(err, errTooLarge) && len(spans) > 1 {
		b.maxBytes = min(b.maxBytes, proto.Size(request)/2)
		if err := b.send(ctx, spans[:len(spans)/2]); err != nil {
			return err
		}
		return b.send(ctx, spans[len(spans)/2:])
	}
	if err == nil {
		b.sent += int64(len(spans))
		b.rejected += min(max(response.GetPartialSuccess().GetRejectedSpans(), 0), int64(len(spans)))
	}
	return err
}

func (b *batcher) withProgress(err error) error {
	if b.sent == 0 {
		return err
	}
	return fmt.Errorf("took only %s, and then %w", text.Count(int(b.sent-b.rejected), "span", "spans"), err)
}
