package diff

import (
	"slices"
	"strings"

	"github.com/brood/brood/internal/estimate"
	"github.com/brood/brood/internal/report"
)

// judgeMemory is the gate --max-memory-growth. Its sentence has the best figures, and its verdict follows the ranges.
func (d *Diff) judgeMemory(gate *report.Gate, limit Growth) error {
	if d.oldPeak == nil || d.newPeak == nil {
		gate.MarkUnproven("the peak of a report is unknown")
		gate.FailsBuild = slices.ContainsFunc(d.reports(), func(r *report.Report) bool {
			return r.PeakRange() == nil && !r.IsPolled()
		})
		return nil
	}
	old, now := *d.oldPeak, *d.newPeak
	allowed := limit.allows(old.Best)
	if !allowed.IsUint64() {
		return limit.errTooLarge()
	}
	growth := now.Best - min(now.Best, old.Best)
	gate.Value = &growth
	gate.Limit = allowed.Uint64()
	against := ", within the limit of "
	if growth > gate.Limit {
		against = ", over the limit of "
	}
	gate.Message = newChange([]*uint64{&old.Best}, &now.Best).sentence(d.peakSubject()) + against + limit.given

	switch verdict, caveats := d.verdictOnPeaks(limit), strings.Join(d.Caveats(), "; and "); {
	case verdict == report.Passed:
		gate.Verdict = verdict
	case verdict == report.Failed:
		gate.Verdict = verdict
		gate.Message += d.mainCauses(growth)
	case d.isExcused(limit):
		gate.MarkExcused(caveats)
	case caveats != "":
		gate.MarkUnproven(caveats)
	default:
		gate.MarkUnproven(estimate.TooClose(old, now))
	}
	return nil
}

// isExcused reports whether the gate would pass if polled peaks were exact. Growth over a baseline that was measured
// too low is excused too, or the change that improves the measurement could never pass.
func (d *Diff) isExcused(limit Growth) bool {
	old, now := *d.oldPeak, *d.newPeak
	if d.after.IsPeakOnlyPolled() {
		now = estimate.Exactly(now.Best)
	}
	isOutdated := func(doubt string) bool { return strings.HasPrefix(doubt, estimate.OutdatedAdapter) }
	isOtherwiseUnbounded := func(r *report.Report) bool {
		peak := r.PeakRange()
		return peak.Upper == nil && !r.IsPeakOnlyPolled() && !slices.ContainsFunc(peak.Doubts, isOutdated)
	}
	if old.Upper == nil && !slices.ContainsFunc(d.peakBaselines(), isOtherwiseUnbounded) {
		return now.Upper != nil
	}
	return report.Judge(now, limit.above(old)) == report.Passed
}

// verdictOnPeaks judges the new range against the limit above the old range.
func (d *Diff) verdictOnPeaks(limit Growth) report.Verdict {
	old, now := *d.oldPeak, *d.newPeak
	switch {
	case d.isSampledAlike():
		// Samples miss the same pages in each run, so growth between them is real. They still bound nothing.
		old, now = estimate.Exactly(old.Best), estimate.Range{Lower: now.Best, Best: now.Best}
	case now.Best <= old.Best && !old.IsWide() && !now.IsWide():
		// Narrow ranges overlap even for one report, which would otherwise not pass against itself.
		old, now = estimate.Exactly(old.Best), estimate.Exactly(now.Best)
	}
	return report.Judge(now, limit.above(old))
}

// isSampledAlike reports whether both peaks were sampled, and the old one covers all of its job's work.
func (d *Diff) isSampledAlike() bool {
	return isSampled(d.after) && !slices.ContainsFunc(d.peakBaselines(), func(r *report.Report) bool {
		return !isSampled(r) || r.Job.UncountedWork() != "" || r.Evidence.LostEvents > 0
	})
}

// peakSubject names the best figures. That of a report without shared memory is its private peak.
func (d *Diff) peakSubject() string {
	switch {
	case d.hasMemory():
		return memoryPeak
	case slices.ContainsFunc(d.reports(), (*report.Report).HasMemory):
		return "the peak"
	}
	return privatePeak
}

// mainCauses names the kind of memory or the role, and the mark, that account for most of the growth.
func (d *Diff) mainCauses(growth uint64) string {
	grew := func(n Named) bool { return n.Delta != nil && *n.Delta > int64(growth/2) }
	var words string
	if grew(Named{Change: d.change((*report.Report).SharedAtHeadline)}) {
		words += ", mostly in shared memory"
	} else if i := slices.IndexFunc(d.RolesAtPeak, grew); i >= 0 && d.RolesAtPeak[i].Name != "other" {
		words += ", mostly in the role " + d.RolesAtPeak[i].Name
	}
	peaks := d.MarksMemory
	if !d.hasMemory() {
		peaks = d.Marks
	}
	if i := slices.IndexFunc(peaks, grew); i >= 0 {
		words += d.noun(peaks[i]).In(peaks[i].Name)
	}
	return words
}
