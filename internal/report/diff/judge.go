package diff

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/brood/brood/internal/report"
)

// Limits are the gates that a user asked for. The zero value has none.
type Limits struct {
	// MaxMemoryGrowth is for each report's peak of private plus shared memory.
	MaxMemoryGrowth Growth
	// MaxMarkGrowth is for what each mark grew.
	MaxMarkGrowth Growth
	// MaxCPUGrowth is for each job's CPU time.
	MaxCPUGrowth    TimeGrowth
	AllowUnproven   bool
	RequireComplete bool
}

const (
	noBaseline  = "no baseline is left to compare with"
	missesPeaks = "/proc was polled, which misses brief peaks"
)

// Judge fills d.Gates by the rules of gate.Limits.Judge. A job or shard that the new side lacks fails the build as an
// unproven gate does, even without any gate. An error names the flag whose limit is too large.
func (d *Diff) Judge(limits Limits) (failed bool, err error) {
	d.Gates = []report.Gate{}
	for _, g := range []struct {
		name  string
		limit Growth
		judge func(*report.Gate, Growth) error
	}{
		{"max-memory-growth", limits.MaxMemoryGrowth, d.judgeEachPeak},
		{"max-mark-growth", limits.MaxMarkGrowth, d.judgeMarks},
		{"max-cpu-growth", limits.MaxCPUGrowth.Growth, d.judgeEachCPU},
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
		}
		gate.Doubt(d.unread())
		d.Gates = append(d.Gates, gate)
	}
	if limits.RequireComplete {
		d.Gates = append(d.Gates, report.RequireComplete(d.Gates, d.gap(), "the evidence of every report is complete"))
	}
	d.failsForMissing = len(d.Missing) > 0 && !limits.AllowUnproven
	return report.Conclude(d.Gates, limits.AllowUnproven) || d.failsForMissing, nil
}

// unread says why no gate covers the whole pipeline, or is empty.
func (d *Diff) unread() string {
	switch {
	case len(d.Damaged) > 0:
		return "a report is damaged"
	case len(d.Missing) > 0:
		return "a report is missing"
	}
	return ""
}

func (d *Diff) judgeEachPeak(gate *report.Gate, limit Growth) error {
	var parts []part
	for _, p := range d.pairs {
		own := *gate
		if p.Baselines == 0 {
			own.MarkExcused(noBaseline)
		} else if err := p.judgeMemory(&own, limit); err != nil {
			return err
		} else {
			doubtEnd(&own, p.after)
			doubtEvidence(&own, p.reports(), missesPeaks)
		}
		parts = append(parts, part{own, d.label(p)})
	}
	*gate = worstOf(parts)
	return nil
}

func (d *Diff) judgeEachCPU(gate *report.Gate, limit Growth) error {
	var parts []part
	for _, j := range d.Jobs {
		own := part{Gate: *gate}
		if d.jobLabel(j) != "" {
			own.label = `"` + j.Name + `"`
		}
		if j.Baselines == 0 {
			own.MarkExcused(noBaseline)
		} else if err := j.judgeCPU(&own.Gate, limit); err != nil {
			return err
		}
		parts = append(parts, own)
	}
	*gate = worstOf(parts)
	return nil
}

// part is a gate's verdict on one job or shard.
type part struct {
	report.Gate
	label string
}

func (p part) severity() int {
	return slices.Index([]bool{p.Verdict == report.Failed, p.FailsBuild, p.Verdict == report.Unproven, true}, true)
}

// worstOf joins the parts that have the worst verdict. The figures are those of the largest rise among them.
func worstOf(parts []part) report.Gate {
	slices.SortStableFunc(parts, func(a, b part) int {
		return cmp.Or(cmp.Compare(a.severity(), b.severity()), report.HeavierFirst(a.Value, b.Value))
	})
	worst := parts[0]
	if worst.label == "" {
		return worst.Gate
	}
	var messages []string
	for _, p := range parts {
		if p.severity() == worst.severity() {
			messages = append(messages, "in "+p.label+", "+p.Message)
		}
	}
	worst.Message = nameSome(messages, "; ")
	return worst.Gate
}

// doubtEnd doubts a gate on a job that may have had more to come.
func doubtEnd(gate *report.Gate, now *input) {
	if how := now.CutShort(); how != "" {
		gate.Doubt(now.name + "'s job " + how)
	}
}

// doubtEvidence doubts a gate on reports that may have missed something. ofPolling says what polling misses.
func doubtEvidence(gate *report.Gate, reports []*input, ofPolling string) {
	if r := firstOf(reports, (*report.Report).HasGaps); r != nil {
		gate.Doubt(r.name + "'s evidence is incomplete")
	}
	if gate.Verdict == report.Passed && anyOf(reports, (*report.Report).IsPolled) {
		gate.MarkExcused(ofPolling)
	}
}

// gap says why --require-complete fails whatever the other gates say, or is empty.
func (d *Diff) gap() string {
	if why := d.unread(); why != "" {
		return why
	}
	if slices.ContainsFunc(d.pairs, func(p *Pair) bool { return p.Baselines == 0 }) {
		return noBaseline
	}
	if !allOf(d.reports(), func(r *report.Report) bool { return r.Evidence.Complete }) {
		return "a report's evidence is incomplete"
	}
	if now := firstOf(d.news(), func(r *report.Report) bool { return r.Job.Interrupted() }); now != nil {
		return now.name + "'s job " + now.CutShort()
	}
	return ""
}

func (d *Diff) news() (news []*input) {
	for _, p := range d.pairs {
		news = append(news, p.after)
	}
	return news
}

// reports returns each job's baselines, and then its new reports.
func (d *Diff) reports() (reports []*input) {
	for _, j := range d.Jobs {
		reports = slices.Concat(reports, j.baselines(), j.news())
	}
	return reports
}
