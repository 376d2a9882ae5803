package history

import (
	"math"
	"strings"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/text"
)

// Figure is the name of a field in a report.
type Figure string

// PeakPrivate stands in for PeakMemory where shared memory is unknown. A mark has its growth in place of a peak,
// because its peak includes what earlier tests have left behind.
const (
	PeakMemory  Figure = "peak_memory_bytes"
	PeakPrivate Figure = "peak_private_bytes"
	Growth      Figure = "grew_bytes"
	CPU         Figure = "cpu_ms"
	Duration    Figure = "duration_ms"
)

// IsMemory reports whether the figure is in bytes. The others are in milliseconds.
func (f Figure) IsMemory() bool { return strings.HasSuffix(string(f), "_bytes") }

// Name returns what to call a figure in a sentence.
func (f Figure) Name() string {
	return map[Figure]string{
		PeakMemory: "peak memory", PeakPrivate: "private peak", Growth: "memory growth", CPU: "CPU time",
		Duration: "wall time",
	}[f]
}

// Format formats a value of the figure.
func (f Figure) Format(value float64) string {
	if f.IsMemory() {
		return text.Bytes(uint64(value))
	}
	return report.Millis(value).String()
}

// threshold is the least rise that matters. A rise must reach both the share and the amount.
type threshold struct{ share, amount float64 }

func (f Figure) threshold() threshold {
	if f.IsMemory() {
		return threshold{share: 0.05, amount: 4 << 20}
	}
	return threshold{share: 0.15, amount: 50}
}

func (t threshold) isReached(low, high float64) bool { return high-low >= max(t.share*low, t.amount) }

// scale returns the logarithm on which values are compared. Noise is about in proportion to a figure, except near zero.
func (t threshold) scale(value float64) float64 { return math.Log(value + t.amount) }

func (t threshold) unscale(scaled float64) float64 { return max(math.Exp(scaled)-t.amount, 0) }

// round drops the digits that come from the arithmetic alone.
func (f Figure) round(value float64) float64 {
	if f.IsMemory() {
		return math.Round(value)
	}
	return math.Round(value*1000) / 1000
}

// unknown stands for a figure that is not known. Sums and maxima with it are unknown too.
var unknown = math.NaN()

func valueOf[T uint64 | report.Millis](figure *T) float64 {
	if figure == nil {
		return unknown
	}
	return float64(*figure)
}

func figureOf[T uint64 | report.Millis](value float64) *T {
	if math.IsNaN(value) {
		return nil
	}
	return new(T(value))
}

// wallTime returns a duration without what waits for a CPU have cost. That is only an estimate, so it is unknown
// for something that was starved by a cause outside the job.
func wallTime(duration *report.Millis, timing report.Timing, cpu *report.CPU) float64 {
	switch {
	case timing.Is(report.Starved) && cpu.Cause != nil && (*cpu.Cause == report.Neighbours || *cpu.Cause == report.Steal):
		return unknown
	case timing.Starved == nil:
		return valueOf(duration)
	}
	return max(valueOf(duration)-float64(*timing.Starved), 0)
}

// packed is a figure of a mark in 16 bits, since a history can have a hundred million. It is a float32 without its
// sign, and with a shorter exponent and mantissa. It is within 0.05% from a microsecond to a petabyte.
type packed uint16

const (
	packedUnknown  packed = math.MaxUint16
	droppedBits           = 13
	lowestExponent        = (127 - 11) << (23 - droppedBits)
)

func pack(value float64) packed {
	if math.IsNaN(value) {
		return packedUnknown
	}
	rounded := int(math.Float32bits(float32(max(value, 0)))+1<<(droppedBits-1)) >> droppedBits
	return packed(min(max(rounded-lowestExponent, 0), int(packedUnknown)-1))
}

func (p packed) value() float64 {
	switch p {
	case 0:
		return 0
	case packedUnknown:
		return unknown
	}
	return float64(math.Float32frombits((uint32(p) + lowestExponent) << droppedBits))
}
