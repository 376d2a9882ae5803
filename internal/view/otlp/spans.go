package otlp

import (
	"iter"

	tracepb "go.opentelemetry.io/proto/slim/otlp/trace/v1"

	"github.com/brood/brood/internal/report"
)

// sampled is the W3C trace flag of a span that was recorded.
const sampled = 1

// Spans yields the job's span, and then those below it. Each is made when it is asked for, so that a large suite takes
// little memory.
func Spans(r *report.Report, opts Options) iter.Seq[*tracepb.Span] {
	return func(yield func(*tracepb.Span) bool) {
		t := newTrace(r, opts.Parent)
		tries, triesOmitted := chooseTries(r)
		processes, processesOmitted := chooseProcesses(r, t.index)
		if !yield(t.jobSpan(triesOmitted, processesOmitted)) {
			return
		}
		for _, p := range processes {
			if !yield(t.processSpan(p)) {
				return
			}
		}
		for _, try := range tries {
			if !yield(t.trySpan(try)) {
				return
			}
		}
	}
}

// trace makes the spans of one report.
type trace struct {
	report *report.Report
	index  *report.Index
	ids    idSource
	// parent has no SpanID if the job begins the trace.
	parent    Parent
	jobSpanID []byte
}

func newTrace(r *report.Report, parent *Parent) *trace {
	ids := newIDSource(r)
	if parent == nil {
		parent = &Parent{TraceID: ids.traceID()}
	}
	return &trace{report: r, index: r.Index(), ids: ids, parent: *parent, jobSpanID: ids.spanID("job")}
}

// span returns a span below the job's.
func (t *trace) span(id []byte, name string, start, end report.Millis, list attributes) *tracepb.Span {
	return &tracepb.Span{
		TraceId: t.parent.TraceID, TraceState: validText(t.parent.State), SpanId: id, ParentSpanId: t.jobSpanID,
		Flags: sampled, Kind: tracepb.Span_SPAN_KIND_INTERNAL, Name: validText(name), Attributes: list,
		StartTimeUnixNano: unixNano(t.report, start), EndTimeUnixNano: unixNano(t.report, max(start, end)),
	}
}

func (t *trace) jobSpan(triesOmitted, processesOmitted int) *tracepb.Span {
	r := t.report
	list := jobAttributes(r)
	list.addInt("brood.omitted.tries", signed(&triesOmitted))
	list.addInt("brood.omitted.processes", signed(&processesOmitted))
	span := t.span(t.jobSpanID, r.JobName(), 0, r.Job.Duration, list)
	span.ParentSpanId = t.parent.SpanID
	if result, why := jobResult(r); why != "" {
		setError(span, result, why)
	}
	return span
}

// setError takes a kind of error, of which there are few, and a sentence on this one.
func setError(span *tracepb.Span, kind, message string) {
	(*attributes)(&span.Attributes).addString("error.type", kind)
	span.Status = &tracepb.Status{Code: tracepb.Status_STATUS_CODE_ERROR, Message: validText(message)}
}
