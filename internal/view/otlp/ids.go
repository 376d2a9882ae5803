package otlp

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/brood/brood/internal/report"
)

const (
	traceIDBytes = 16
	spanIDBytes  = 8
)

// Parent is a span of another program, such as the CI's own.
type Parent struct {
	TraceID, SpanID []byte
	// State is the W3C tracestate, which is passed on as it is.
	State string
}

// ParseParent reads a W3C traceparent: version, trace ID, span ID and flags. A later version may have more fields.
func ParseParent(traceparent string) (*Parent, error) {
	malformed := errors.New("it is not of the form 00-TRACE_ID-SPAN_ID-FLAGS")
	parts := strings.Split(traceparent, "-")
	if len(parts) < 4 || parts[0] == "ff" || parts[0] == "00" && len(parts) > 4 {
		return nil, malformed
	}
	var fields [][]byte
	for i, size := range []int{1, traceIDBytes, spanIDBytes, 1} {
		field, err := hex.DecodeString(parts[i])
		if err != nil || len(field) != size {
			return nil, malformed
		}
		fields = append(fields, field)
	}
	parent := &Parent{TraceID: fields[1], SpanID: fields[2]}
	if slices.Max(parent.TraceID) == 0 || slices.Max(parent.SpanID) == 0 {
		return nil, errors.New("one of its IDs is zero")
	}
	return parent, nil
}

// idSource derives IDs from what tells one job from all others, so that a report has the same IDs whenever it is sent.
// It uses nothing that changes when the report is saved, or judged by other gates.
type idSource [sha256.Size]byte

func newIDSource(r *report.Report) idSource {
	return sha256.Sum256(fmt.Appendf(nil, "%q %q %d %q %q",
		validText(r.Host.BootID), validText(r.Host.Name), r.Job.StartedAt.UnixNano(), validText(r.JobName()), shard(r)))
}

func (s idSource) traceID() []byte { return s[:traceIDBytes] }

// spanID takes a span's kind, and its positions in the report's lists.
func (s idSource) spanID(kind string, positions ...int) []byte {
	sum := sha256.Sum256(fmt.Append(s[:], kind, positions))
	return sum[:spanIDBytes]
}
