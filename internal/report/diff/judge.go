package diff

import (
	"fmt"
	"slices"

	"github.com/brood/brood/internal/report"
)

// Limits are the gates that a user asked for. The zero value has none.
type Limits struct {
	// MaxMemoryGrowth is for the peak of memory, and MaxGrowth for the private peak.
	MaxMemoryGrowth, MaxGrowth Growth
	// MaxMarkGrowth is for what each mark grew.
	MaxMarkGrowth   Growth
	RequireComplete bool
}

// Judge fills d.Gates by the rules of gate.Limits.Judge. An error names the
// flag whose limit is too large.
func (d *Diff) Judge(limits Limits) (failed bool, err error) {
	d.Gates = []report.Gate{}
	for _, g := range []struct {
		name  string
		limit Growth
		peaks peaks
	}{{"max-memory-growth", limits.MaxMemoryGrowth, d.memoryPeaks()}, {"max-growth", limits.MaxGrowth, d.privatePeaks()}} {
		if g.limit.given == "" {
			continue
		}
		gate, err := d.judgeGrowth(g.peaks, g.limit)
		if err != nil {
			return false, fmt.Errorf("--%s: %w", g.name, err)
		}
		gate.Name = g.name
		d.Gates = append(d.Gates, gate)
	}
	if limits.MaxMarkGrowth.given != "" {
		gate, err := d.judgeMarks(limits.MaxMarkGrowth)
		if err != nil {
			return false, fmt.Errorf("--%s: %w", gate.Name, err)
		}
		d.Gates = append(d.Gates, gate)
		d.warnOfUnjudged()
	}
	if limits.RequireComplete {
		d.Gates = append(d.Gates, d.judgeEvidence())
	}
	return slices.ContainsFunc(d.Gates, func(g report.Gate) bool { return g.Verdict == report.Failed }), nil
}

func (d *Diff) judgeGrowth(p peaks, limit Growth) (report.Gate, error) {
	gate := report.Gate{Processes: []string{}}
	if p.Delta == nil {
		gate.Message = "the limit is " + limit.given
		gate.MarkUnproven(p.subject + " of a report is unknown")
		return gate, nil
	}
	allowed := limit.allows(*p.Old)
	if !allowed.IsUint64() {
		return gate, limit.errTooLarge()
	}
	gate.Value, gate.Limit = new(uint64(max(*p.Delta, 0))), allowed.Uint64()
	if *gate.Value > gate.Limit {
		gate.Verdict, gate.Message = report.Failed, p.sentence(p.subject)+", over the limit of "+limit.given
		if why := p.whyNotFailed(limit); why != "" {
			gate.MarkUnproven(why)
		} else {
			gate.Message += d.mainCauses(p, *gate.Value)
		}
		return gate, nil
	}
	gate.Verdict, gate.Message = report.Passed, p.sentence(p.subject)+", within the limit of "+limit.given
	if len(d.evidenceWarnings()) > 0 {
		gate.MarkUnproven(unlikeEvidence)
	} else if why := p.whyNotPassed(limit); why != "" {
		gate.MarkUnproven(why)
	}
	return gate, nil
}

func (p peaks) whyNotFailed(limit Growth) string {
	if b := p.oldBound; b != nil && (b.upper == nil || limit.covers(*b.upper, *p.New)) {
		return "the old report " + b.String()
	}
	return ""
}

func (p peaks) whyNotPassed(limit Growth) string {
	if b := p.newBound; b != nil && (b.upper == nil || !limit.covers(*p.Old, *b.upper)) {
		return "the new report " + b.String()
	}
	return p.leftOut
}

// mainCauses names the kind of memory or the role, and the mark, that account for most of the growth.
func (d *Diff) mainCauses(p peaks, growth uint64) string {
	grew := func(n Named) bool { return n.Delta != nil && *n.Delta > int64(growth/2) }
	var words string
	if grew(Named{Change: p.shared}) {
		words += ", mostly in shared memory"
	} else if i := slices.IndexFunc(d.RolesAtPeak, grew); i >= 0 && d.RolesAtPeak[i].Name != "other" {
		words += ", mostly in the role " + report.Shorten(d.RolesAtPeak[i].Name, 16)
	}
	if i := slices.IndexFunc(p.marks, grew); i >= 0 {
		words += report.InMark(p.marks[i].Name)
	}
	return words
}

func (d *Diff) judgeEvidence() report.Gate {
	gate := report.Gate{Name: "require-complete", Verdict: report.Failed, Processes: []string{}}
	unproven := slices.IndexFunc(d.Gates, func(g report.Gate) bool { return g.Verdict == report.Unproven })
	switch {
	case slices.ContainsFunc(d.reports(), func(r *report.Report) bool { return !r.Evidence.Complete }):
		gate.Message = "a report's evidence is incomplete"
	case unproven >= 0:
		gate.Message = d.Gates[unproven].Name + " is unproven"
	default:
		gate.Verdict, gate.Message = report.Passed, "the evidence of every report is complete"
	}
	return gate
}
