package diff

import (
	"slices"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/text"
)

// The gate --max-memory-growth. A peak that was counted is exact. Any other is a lower bound,
// and its report may have an upper bound too. The gate gives a verdict only where the bounds
// show that a difference in the way of measuring cannot have caused it.

// peaks is the pair of figures that the gate compares.
type peaks struct {
	Change
	subject string
	// oldBound and newBound are nil for a side whose figure is taken as exact.
	oldBound, newBound *bound
	// notCovered, unless it is empty, says why the gate cannot pass on any figures.
	notCovered string
	// shared and marks can name the cause of a failure.
	shared Change
	marks  []Named
}

// bound is how high a peak that was not counted may have been.
type bound struct {
	// why follows the words "the old report" or "the new report".
	why string
	// upper is nil if the report gives none.
	upper *uint64
}

// Why a peak is not exact.
const (
	onlySampled   = "only sampled copied pages and shared memory"
	sharedUnknown = "lacks the peak with shared memory"
)

func (b *bound) String() string {
	if b.upper == nil {
		return b.why + ", and its peak has no upper bound"
	}
	return b.why + ", and its peak may have reached " + text.Bytes(*b.upper)
}

func isCounted(r *report.Report) bool { return r.HasMemory() && r.Resolution.Memory == report.Counted }

func isSampled(r *report.Report) bool { return r.HasMemory() && !isCounted(r) }

func (d *Diff) peaks() peaks {
	if !d.hasMemory() {
		return d.privatePeaks()
	}
	p := peaks{Change: d.Totals.PeakMemoryBytes, subject: memoryPeak, marks: d.MarksMemory}
	p.shared = d.change((*report.Report).SharedAtHeadline)
	upper := d.change(func(r *report.Report) *uint64 {
		if isSampled(r) {
			return r.Totals.PeakMemoryUpperBytes
		}
		return r.Totals.PeakMemoryBytes
	})
	// Two sampled reports miss the same pages, so growth between them is real.
	if isSampled(d.after) {
		p.newBound = &bound{onlySampled, upper.New}
	} else if slices.ContainsFunc(d.before, isSampled) {
		p.oldBound = &bound{onlySampled, upper.Old}
	}
	if work := d.after.Job.UncountedWork(); work != "" {
		p.notCovered = "the new job " + work
	}
	return p
}

// privatePeaks is for reports in which the shared memory of one side is unknown. The gate
// cannot pass then. It can fail only on the new private peak, because the old job may have
// had any amount of shared memory.
func (d *Diff) privatePeaks() peaks {
	p := peaks{Change: d.Totals.PeakPrivateBytes, subject: privatePeak, marks: d.Marks}
	if old := d.Totals.PeakMemoryBytes.Old; old != nil {
		p.Change = newChange([]*uint64{old}, p.New)
		p.subject = "the peak"
		p.notCovered = "the new report " + sharedUnknown
		return p
	}
	p.notCovered = "the old report " + sharedUnknown
	// The old private peak may be missing the pages that were copied after a fork.
	p.oldBound = &bound{"may have missed copied pages", d.Totals.PeakPrivateUpperBytes.Old}
	return p
}

func (d *Diff) judgeMemory(limit Growth) (report.Gate, error) {
	gate := report.Gate{Name: "max-memory-growth", Processes: []string{}}
	p := d.peaks()
	if p.Delta == nil {
		gate.Message = "the limit is " + limit.given
		gate.MarkUnproven(p.subject + " of a report is unknown")
		return gate, nil
	}
	allowed := limit.allows(*p.Old)
	if !allowed.IsUint64() {
		return gate, limit.errTooLarge()
	}
	growth := uint64(max(*p.Delta, 0))
	gate.Value = &growth
	gate.Limit = allowed.Uint64()

	if growth > gate.Limit {
		gate.Verdict = report.Failed
		gate.Message = p.sentence(p.subject) + ", over the limit of " + limit.given
		if b := p.oldBound; b != nil && (b.upper == nil || limit.covers(*b.upper, *p.New)) {
			gate.MarkUnproven("the old report " + b.String())
		} else {
			gate.Message += d.mainCauses(p, growth)
		}
		return gate, nil
	}
	gate.Verdict = report.Passed
	gate.Message = p.sentence(p.subject) + ", within the limit of " + limit.given
	switch b := p.newBound; {
	case len(d.evidenceWarnings()) > 0:
		gate.MarkUnproven(unlikeEvidence)
	case b != nil && (b.upper == nil || !limit.covers(*p.Old, *b.upper)):
		gate.MarkUnproven("the new report " + b.String())
	case p.notCovered != "":
		gate.MarkUnproven(p.notCovered)
	}
	return gate, nil
}

// mainCauses names the kind of memory or the role, and the mark, that account for most of the growth.
func (d *Diff) mainCauses(p peaks, growth uint64) string {
	grew := func(n Named) bool { return n.Delta != nil && *n.Delta > int64(growth/2) }
	var words string
	if grew(Named{Change: p.shared}) {
		words += ", mostly in shared memory"
	} else if i := slices.IndexFunc(d.RolesAtPeak, grew); i >= 0 && d.RolesAtPeak[i].Name != "other" {
		words += ", mostly in the role " + d.RolesAtPeak[i].Name
	}
	if i := slices.IndexFunc(p.marks, grew); i >= 0 {
		words += d.noun(p.marks[i]).In(p.marks[i].Name)
	}
	return words
}
