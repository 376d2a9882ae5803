package diff

import (
	"math"
	"slices"

	"github.com/brood/brood/internal/estimate"
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/text"
)

// Doubts has the causes of a wide range on each side.
type Doubts struct {
	Old []string `json:"old"`
	New []string `json:"new"`
}

// addDoubts adds the causes of a wide range to a list, unless it has them.
func addDoubts(doubts []string, peak *estimate.Range) []string {
	if peak == nil {
		return doubts
	}
	for _, doubt := range peak.Doubts {
		if !slices.Contains(doubts, doubt) {
			doubts = append(doubts, doubt)
		}
	}
	return doubts
}

// peakBaselines returns the baselines behind the old peak. As for any figure,
// those that lack it count only if all do.
func peakBaselines(olds []*input) []*input {
	anyMemory := anyOf(olds, (*report.Report).HasMemory)
	return slices.DeleteFunc(slices.Clone(olds), func(r *input) bool {
		return r.PeakRange() == nil || anyMemory && !r.HasMemory()
	})
}

// medianRange returns where the median of the reports' true peaks lies, or nil without reports.
// A median never falls when one figure rises, so it lies between the medians of the two ends.
func medianRange(reports []*input) *estimate.Range {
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
		doubts = addDoubts(doubts, peak)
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

// caveats has a sentence for each side whose range is wide. They hold names, and are not escaped.
func (p *Pair) caveats() (sentences []string) {
	if p.oldPeak != nil && p.newPeak != nil && p.oldPeak.IsWide() && p.oldPeak.Explain("") == p.newPeak.Explain("") {
		return []string{p.newPeak.Explain("each peak")}
	}
	if p.oldPeak != nil && p.oldPeak.IsWide() {
		sentences = append(sentences, p.oldPeak.Explain("the old peak"))
	}
	if p.newPeak != nil && p.newPeak.IsWide() {
		sentences = append(sentences, p.newPeak.Explain("the new peak"))
	}
	return sentences
}

// Caveats has a sentence for each wide range of the peak that the headline names, and counts the other reports that
// have one. They hold names, and are not escaped.
func (d *Diff) Caveats() []string {
	main, others := d.mainPair(), 0
	if main == nil {
		return nil
	}
	for _, p := range d.pairs {
		if p != main && len(p.caveats()) > 0 {
			others++
		}
	}
	sentences := main.caveats()
	if others > 0 {
		where := text.Count(others, "other job or shard", "other jobs or shards")
		sentences = append(sentences, "a peak is uncertain in "+where)
	}
	return sentences
}
