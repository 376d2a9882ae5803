package diff

import (
	"slices"
	"strings"

	"github.com/brood/brood/internal/estimate"
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/text"
)

// judgeMemory is the gate --max-memory-growth. Its sentence has the best figures, and its verdict follows the ranges.
func (p *Pair) judgeMemory(gate *report.Gate, limit Growth) error {
	if p.oldPeak == nil || p.newPeak == nil {
		gate.MarkUnproven("the peak of a report is unknown")
		gate.FailsBuild = anyOf(p.reports(), func(r *report.Report) bool {
			return r.PeakRange() == nil && !r.IsPolled()
		})
		return nil
	}
	old, now := *p.oldPeak, *p.newPeak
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
	gate.Message = newChange([]*uint64{&old.Best}, &now.Best).sentence(p.peakSubject(), text.Bytes) + against + limit.given

	switch verdict, caveats := p.verdictOnPeaks(limit), strings.Join(p.caveats(), "; and "); {
	case verdict == report.Passed:
		gate.Verdict = verdict
	case verdict == report.Failed:
		gate.Verdict = verdict
		gate.Message += p.mainCauses(growth)
	case p.isExcused(limit):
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
func (p *Pair) isExcused(limit Growth) bool {
	old, now := *p.oldPeak, *p.newPeak
	if p.after.IsPeakOnlyPolled() {
		now = estimate.Exactly(now.Best)
	}
	isOutdated := func(doubt string) bool { return strings.HasPrefix(doubt, estimate.OutdatedAdapter) }
	isOtherwiseUnbounded := func(r *report.Report) bool {
		peak := r.PeakRange()
		return peak.Upper == nil && !r.IsPeakOnlyPolled() && !slices.ContainsFunc(peak.Doubts, isOutdated)
	}
	if old.Upper == nil && !anyOf(peakBaselines(p.before), isOtherwiseUnbounded) {
		return now.Upper != nil
	}
	return report.Judge(now, limit.above(old)) == report.Passed
}

// verdictOnPeaks judges the new range against the limit above the old range.
func (p *Pair) verdictOnPeaks(limit Growth) report.Verdict {
	old, now := *p.oldPeak, *p.newPeak
	switch {
	case p.isSampledAlike():
		// Samples miss the same pages in each run, so growth between them is real. They still bound nothing.
		old, now = estimate.Exactly(old.Best), estimate.Range{Lower: now.Best, Best: now.Best}
	case now.Best <= old.Best && !old.IsWide() && !now.IsWide():
		// Narrow ranges overlap even for one report, which would otherwise not pass against itself.
		old, now = estimate.Exactly(old.Best), estimate.Exactly(now.Best)
	}
	return report.Judge(now, limit.above(old))
}

// isSampledAlike reports whether both peaks were sampled, and the old one covers all of its job's work.
func (p *Pair) isSampledAlike() bool {
	return isSampled(p.after.Report) && !anyOf(peakBaselines(p.before), func(r *report.Report) bool {
		return !isSampled(r) || r.Job.UncountedWork() != "" || r.Evidence.LostEvents > 0
	})
}

// peakSubject names the best figures. That of a report without shared memory is its private peak.
func (p *Pair) peakSubject() string {
	switch {
	case p.hasMemory():
		return memoryPeak
	case anyOf(p.reports(), (*report.Report).HasMemory):
		return "the peak"
	}
	return privatePeak
}

// mainCauses names the kind of memory or the role, and the mark, that account for most of the growth.
func (p *Pair) mainCauses(growth uint64) string {
	grew := func(n Named) bool { return n.Delta != nil && *n.Delta > int64(growth/2) }
	var words string
	roles := p.lists[rolesAtPeak]
	shared := newChange(figuresOf(p.before, (*report.Report).SharedAtHeadline), p.after.SharedAtHeadline())
	if grew(Named{Change: shared}) {
		words += ", mostly in shared memory"
	} else if i := slices.IndexFunc(roles, grew); i >= 0 && roles[i].Name != "other" {
		words += ", mostly in the role " + roles[i].Name
	}
	var most *markChange
	var rise uint64
	for _, m := range p.job.marks {
		// A mark's peak also rises with what the tests before it have left, so it is only the second choice.
		change := m.changes[growthOfMark]
		if change.Delta == nil && p.hasMemory() {
			change = m.changes[memoryOfMark]
		} else if change.Delta == nil {
			change = m.changes[privateOfMark]
		}
		if m.in == p.after && grew(Named{Change: change}) && change.size() > rise {
			most, rise = m, change.size()
		}
	}
	if most != nil {
		words += report.NounFor(most.kind).In(most.name)
	}
	return words
}
