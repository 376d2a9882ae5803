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
	AllowUnproven   bool
	RequireComplete bool
}

// Judge fills d.Gates by the rules of gate.Limits.Judge. An error names the
// flag whose limit is too large.
func (d *Diff) Judge(limits Limits) (failed bool, err error) {
	d.Gates = []report.Gate{}
	for _, g := range []struct {
		name  string
		limit Growth
		judge func(*report.Gate, Growth) error
	}{
		{"max-memory-growth", limits.MaxMemoryGrowth, d.judgeMemory},
		{"max-mark-growth", limits.MaxMarkGrowth, d.judgeMarks},
	} {
		if g.limit.given == "" {
			continue
		}
		gate := report.Gate{Name: g.name, Message: "the limit is " + g.limit.given, Processes: []string{}}
		if d.Baselines == 0 {
			// Otherwise a red main branch would block its own fix.
			gate.MarkExcused(noBaseline)
		} else if err := g.judge(&gate, g.limit); err != nil {
			return false, fmt.Errorf("--%s: %w", g.name, err)
		} else {
			d.addDoubts(&gate)
		}
		d.Gates = append(d.Gates, gate)
	}
	if limits.RequireComplete {
		d.Gates = append(d.Gates, report.RequireComplete(d.Gates, d.gap(), "the evidence of every report is complete"))
	}
	return report.Conclude(d.Gates, limits.AllowUnproven), nil
}

// addDoubts adds what bears on both gates.
func (d *Diff) addDoubts(gate *report.Gate) {
	if how := d.after.CutShort(); how != "" {
		gate.Doubt("the new report's job " + how)
	}
	if i := slices.IndexFunc(d.reports(), (*report.Report).HasGaps); i >= 0 {
		gate.Doubt(d.names[i] + "'s evidence is incomplete")
	}
	if gate.Verdict == report.Passed && slices.ContainsFunc(d.reports(), (*report.Report).IsPolled) {
		gate.MarkExcused("/proc was polled, which misses brief peaks")
	}
}

// gap says why --require-complete fails whatever the other gates say, or is empty.
func (d *Diff) gap() string {
	switch {
	case d.Baselines == 0:
		return noBaseline
	case slices.ContainsFunc(d.reports(), func(r *report.Report) bool { return !r.Evidence.Complete }):
		return "a report's evidence is incomplete"
	case d.after.Job.Interrupted():
		return "the new report's job " + d.after.CutShort()
	}
	return ""
}
