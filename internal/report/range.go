package report

import (
	"slices"
	"unicode/utf8"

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

// The doubts that follow from other fields of a report.
const (
	DoubtSampled       = "memory was only sampled"
	DoubtIncomplete    = "the evidence is incomplete"
	DoubtSharedUnknown = "shared memory is unknown"
)

// A range is narrow if it spans at most narrowBytes, or its best figure over narrowDivisor.
const (
	narrowBytes   = 8 << 20
	narrowDivisor = 50
)

// Exactly returns the range that holds one figure alone.
func Exactly(bytes uint64) Range { return Range{Lower: bytes, Best: bytes, Upper: &bytes} }

// Judge fails a figure that is certainly over a limit, and passes one that is certainly within it.
// The limit is a range too, because that of a comparison follows from the baseline's range.
func (r Range) Judge(limit Range) Verdict {
	switch {
	case limit.Upper != nil && r.Lower > *limit.Upper:
		return Failed
	case r.Upper != nil && *r.Upper <= limit.Lower:
		return Passed
	}
	return Unproven
}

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
	return sentence + ": " + joinReasons(r.Doubts)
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

// PeakRange returns the range of the job's peak of memory, or nil if nothing was measured.
// Where shared memory is unknown, its best figure is the private peak.
func (r *Report) PeakRange() *Range {
	t := &r.Totals
	if t.PeakMemoryLowerBytes == nil {
		return nil
	}
	peak := Range{Lower: *t.PeakMemoryLowerBytes, Best: *t.PeakMemoryLowerBytes, Doubts: t.PeakMemoryDoubts}
	if best, _ := r.Headline(); best != nil {
		peak.Best = max(*best, peak.Lower)
	}
	// Whatever the field holds, samples bound nothing, and neither does a peak without its shared part.
	if r.HasMemory() && r.Resolution.Memory != Sampled {
		peak.Upper = t.PeakMemoryUpperBytes
	}
	return &peak
}

// RemoveUpperEnd records that the job may have used memory which no figure covers.
func (t *Totals) RemoveUpperEnd(doubt string) {
	t.PeakMemoryUpperBytes = nil
	t.AddDoubt(doubt)
}

// AddDoubt adds a cause of a wide range, unless there is no range or it has that doubt.
func (t *Totals) AddDoubt(doubt string) {
	doubt = text.Shorten(doubt, maxDoubtBytes/utf8.UTFMax)
	if t.PeakMemoryLowerBytes != nil && !slices.Contains(t.PeakMemoryDoubts, doubt) {
		// A copy of the report may share the list.
		t.PeakMemoryDoubts = append(slices.Clip(t.PeakMemoryDoubts), doubt)
	}
}

// UncountedDoubt is [Job.UncountedWork] as a doubt. It is empty if there is no such work.
func (j Job) UncountedDoubt() string {
	if work := j.UncountedWork(); work != "" {
		return "the job " + work
	}
	return ""
}
