package diff

import (
	"math"
	"slices"

	"github.com/brood/brood/internal/estimate"
	"github.com/brood/brood/internal/report"
)

// Doubts has the causes of a wide range on each side.
type Doubts struct {
	Old []string `json:"old"`
	New []string `json:"new"`
}

// compareRanges fills in what the diff says of the ranges of the peak.
func (d *Diff) compareRanges() {
	d.oldPeak = medianRange(d.peakBaselines())
	d.newPeak = d.after.PeakRange()
	side := func(peak *estimate.Range) (lower, upper *uint64, doubts []string) {
		if peak == nil {
			return nil, nil, []string{}
		}
		return &peak.Lower, peak.Upper, append([]string{}, peak.Doubts...)
	}
	oldLower, oldUpper, oldDoubts := side(d.oldPeak)
	newLower, newUpper, newDoubts := side(d.newPeak)
	d.Totals.PeakMemoryLowerBytes = newChange([]*uint64{oldLower}, newLower)
	d.Totals.PeakMemoryUpperBytes = newChange([]*uint64{oldUpper}, newUpper)
	d.PeakMemoryDoubts = Doubts{Old: oldDoubts, New: newDoubts}
}

// peakBaselines returns the baselines behind the old peak. As for any figure,
// those that lack it count only if all do.
func (d *Diff) peakBaselines() []*report.Report {
	anyMemory := slices.ContainsFunc(d.before, (*report.Report).HasMemory)
	return slices.DeleteFunc(slices.Clone(d.before), func(r *report.Report) bool {
		return r.PeakRange() == nil || anyMemory && !r.HasMemory()
	})
}

// medianRange returns where the median of the reports' true peaks lies, or nil without reports.
// A median never falls when one figure rises, so it lies between the medians of the two ends.
func medianRange(reports []*report.Report) *estimate.Range {
	if len(reports) == 0 {
		return nil
	}
	// This is so far above any figure that the mean of the two is too.
	const unbounded = math.MaxUint64 / 2
	var lowers, bests, uppers []uint64
	var doubts []string
	for _, r := range reports {
		peak := r.PeakRange()
		lowers = append(lowers, peak.Lower)
		bests = append(bests, peak.Best)
		if peak.Upper == nil {
			uppers = append(uppers, unbounded)
		} else {
			uppers = append(uppers, *peak.Upper)
		}
		for _, doubt := range peak.Doubts {
			if !slices.Contains(doubts, doubt) {
				doubts = append(doubts, doubt)
			}
		}
	}
	middle := estimate.Range{Lower: median(lowers), Best: median(bests)}
	if upper := median(uppers); upper < unbounded/2 {
		middle.Upper = &upper
	}
	// The doubts of an outlier do not bear on a narrow median.
	if middle.IsWide() {
		middle.Doubts = doubts
	}
	return &middle
}

// Caveats has a sentence for each side whose range is wide. They hold names, and are not escaped.
func (d *Diff) Caveats() (sentences []string) {
	if d.oldPeak != nil && d.newPeak != nil && d.oldPeak.IsWide() && d.oldPeak.Explain("") == d.newPeak.Explain("") {
		return []string{d.newPeak.Explain("each peak")}
	}
	if d.oldPeak != nil && d.oldPeak.IsWide() {
		sentences = append(sentences, d.oldPeak.Explain("the old peak"))
	}
	if d.newPeak != nil && d.newPeak.IsWide() {
		sentences = append(sentences, d.newPeak.Explain("the new peak"))
	}
	return sentences
}
