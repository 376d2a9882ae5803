package diff

import (
	"fmt"
	"slices"

	"github.com/brood/brood/internal/report"
)

// Limits are the gates that a user asked for. The zero value has none.
type Limits struct {
	// MaxMemoryGrowth is for the job's peak of private plus shared memory.
	MaxMemoryGrowth Growth
	// MaxMarkGrowth is for what each mark grew.
	MaxMarkGrowth   Growth
	RequireComplete bool
}

// Judge fills d.Gates by the rules of gate.Limits.Judge. An error names the
// flag whose limit is too large.
func (d *Diff) Judge(limits Limits) (failed bool, err error) {
	d.Gates = []report.Gate{}
	for _, g := range []struct {
		limit Growth
		judge func(Growth) (report.Gate, error)
	}{{limits.MaxMemoryGrowth, d.judgeMemory}, {limits.MaxMarkGrowth, d.judgeMarks}} {
		if g.limit.given == "" {
			continue
		}
		gate, err := g.judge(g.limit)
		if err != nil {
			return false, fmt.Errorf("--%s: %w", gate.Name, err)
		}
		d.Gates = append(d.Gates, gate)
	}
	if limits.RequireComplete {
		d.Gates = append(d.Gates, d.judgeEvidence())
	}
	return slices.ContainsFunc(d.Gates, func(g report.Gate) bool { return g.Verdict == report.Failed }), nil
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
		gate.Verdict = report.Passed
		gate.Message = "the evidence of every report is complete"
	}
	return gate
}
