package otlp

import (
	"math"
	"unicode/utf8"

	commonpb "go.opentelemetry.io/proto/slim/otlp/common/v1"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/text"
)

// maxTextRunes lets the longest name of a mark or a job through, and bounds the size of a span.
const maxTextRunes = 1024

// validText replaces each invalid byte as a saved report does. Protobuf refuses a whole request for one of them.
func validText(s string) string {
	if !utf8.ValidString(s) {
		s = string([]rune(s))
	}
	return text.Shorten(s, maxTextRunes)
}

// attributes is a list that leaves out what is unknown: an empty string, or nil.
type attributes []*commonpb.KeyValue

func (a *attributes) add(key string, value *commonpb.AnyValue) {
	*a = append(*a, &commonpb.KeyValue{Key: key, Value: value})
}

func (a *attributes) addString(key, value string) {
	if value != "" {
		a.add(key, &commonpb.AnyValue{Value: &commonpb.AnyValue_StringValue{StringValue: validText(value)}})
	}
}

func (a *attributes) addInt(key string, value *int64) {
	if value != nil {
		a.add(key, &commonpb.AnyValue{Value: &commonpb.AnyValue_IntValue{IntValue: *value}})
	}
}

func (a *attributes) addDouble(key string, value *float64) {
	if value != nil {
		a.add(key, &commonpb.AnyValue{Value: &commonpb.AnyValue_DoubleValue{DoubleValue: *value}})
	}
}

// addFlag leaves out a flag that is not set.
func (a *attributes) addFlag(key string, isSet bool) {
	if isSet {
		a.add(key, &commonpb.AnyValue{Value: &commonpb.AnyValue_BoolValue{BoolValue: true}})
	}
}

func (a *attributes) addTiming(t report.Timing) {
	a.addDouble("brood.cpu.time", seconds(t.CPU))
	a.addDouble("brood.cpu.wait_time", seconds(t.CPUWait))
	a.addDouble("brood.cpu.starved_time", seconds(t.Starved))
	if t.Pace != nil {
		a.addString("brood.pace", string(*t.Pace))
	}
}

func seconds(duration *report.Millis) *float64 {
	if duration == nil {
		return nil
	}
	return new(float64(*duration) / 1000)
}

// signed converts a count or a size to OTLP's only type of integer.
func signed[T int | uint64](n *T) *int64 {
	if n == nil {
		return nil
	}
	if *n > math.MaxInt64 {
		return new(int64(math.MaxInt64))
	}
	return new(int64(*n))
}

// positive returns nil for 0, by which a report means that a number is unknown.
func positive(n int) *int64 {
	if n <= 0 {
		return nil
	}
	return new(int64(n))
}
