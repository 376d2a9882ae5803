package report

import (
	"slices"
	"unicode/utf8"

	"github.com/brood/brood/internal/estimate"
	"github.com/brood/brood/internal/text"
)

// Judge fails a figure that is certainly over a limit, and passes one that is certainly within it.
// The limit is a range too, because that of a comparison follows from the baseline's range.
func Judge(figure, limit estimate.Range) Verdict {
	switch {
	case limit.Upper != nil && figure.Lower > *limit.Upper:
		return Failed
	case figure.Upper != nil && *figure.Upper <= limit.Lower:
		return Passed
	}
	return Unproven
}

// PeakRange returns the range of the job's peak of memory, or nil if nothing was measured.
// Where shared memory is unknown, its best figure is the private peak.
func (r *Report) PeakRange() *estimate.Range {
	t := &r.Totals
	if t.PeakMemoryLowerBytes == nil {
		return nil
	}
	peak := estimate.Range{Lower: *t.PeakMemoryLowerBytes, Best: *t.PeakMemoryLowerBytes, Doubts: t.PeakMemoryDoubts}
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
