// Package estimate has the range of a figure that brood cannot measure exactly, and the words for it. Both reports and
// package tracker use it.
package estimate

import (
	"strings"

	"github.com/brood/brood/internal/text"
)

// Range is where a figure lies that brood cannot measure exactly, in bytes.
type Range struct {
	// Best is the figure that views show. It is never outside the two ends.
	Lower, Best uint64
	// Upper is nil if nothing bounds the figure.
	Upper *uint64
	// Doubts has a clause for each cause of a wide range. They hold names, and are not escaped.
	Doubts []string
}

// The doubts that follow from other fields of a report. A view that shows those leaves them out.
const (
	DoubtSampled       = "memory was only sampled"
	DoubtIncomplete    = "the evidence is incomplete"
	DoubtSharedUnknown = "shared memory is unknown"
)

// GivenBack ends the doubt about lazily freed pages. Of all doubts beside a sampled peak, it alone bears only on the
// lower end.
const GivenBack = "were given back with MADV_FREE, and the kernel may take them"

// OutdatedAdapter begins the doubt about an adapter that forces collections.
const OutdatedAdapter = "an outdated adapter forces garbage collections, which can hide most of the job's memory"

// HandedOff describes a job that ran clients of daemons, to follow the words "the job".
func HandedOff(clients []string) string {
	return "ran " + strings.Join(clients, " and ") + ", and what a daemon does for it is not counted"
}

// A range is narrow if it spans at most narrowBytes, or its best figure over narrowDivisor.
const (
	narrowBytes   = 8 << 20
	narrowDivisor = 50
)

// Exactly returns the range that holds one figure alone.
func Exactly(bytes uint64) Range { return Range{Lower: bytes, Best: bytes, Upper: &bytes} }

// IsWide reports whether the range is worth showing beside its best figure.
func (r Range) IsWide() bool {
	return len(r.Doubts) > 0 || r.Upper == nil || *r.Upper-r.Lower > max(narrowBytes, r.Best/narrowDivisor)
}

// String returns the two ends: "104 MiB to 300 MiB", or "104 MiB upwards" without an upper end.
func (r Range) String() string {
	if r.Upper == nil {
		return text.Bytes(r.Lower) + " upwards"
	}
	return text.Bytes(r.Lower) + " to " + text.Bytes(*r.Upper)
}

// Explain returns a sentence with the ends and the doubts. Its subject is a phrase such as "the old peak".
func (r Range) Explain(subject string) string {
	sentence := subject + " may be anywhere from " + r.String()
	if r.Upper == nil && text.Bytes(r.Lower) == text.Bytes(r.Best) {
		sentence = subject + " may be higher"
	}
	if len(r.Doubts) == 0 {
		return sentence
	}
	return sentence + ": " + text.JoinReasons(r.Doubts)
}

// TruePeak is the subject of [Range.Explain] for a single report.
const TruePeak = "the true peak"

// TooClose says why a gate is unproven on ranges that are narrow.
func TooClose(ranges ...Range) string {
	var width uint64
	for _, r := range ranges {
		width += *r.Upper - r.Lower
	}
	return "that is too close to call, as it is only known to within " + text.Bytes(width)
}
