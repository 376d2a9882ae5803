package gate

import (
	"slices"

	"github.com/brood/brood/internal/classify/program"
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/text"
)

func judgeRenderers(r *report.Report, limit uint64) report.Gate {
	g := report.Gate{Name: "max-renderer", Verdict: report.Passed, Value: heaviestRenderer(r), Limit: limit}
	g.Message = "the limit is " + text.Bytes(limit)
	if g.Value != nil {
		g.Message = "the heaviest renderer peaked at " + againstLimit(*g.Value, limit)
	}
	over, total := r.Heaviest(maxCulprits, func(p *report.Process) bool {
		return p.IsRenderer() && p.PeakPrivateBytes != nil && *p.PeakPrivateBytes > limit
	})
	_, unknown := r.Heaviest(0, func(p *report.Process) bool { return p.IsRenderer() && p.PeakPrivateBytes == nil })
	switch {
	case total > 0:
		fail(&g, over, total, idOf, withPeak)
	case g.Value != nil && *g.Value > limit:
		g.Verdict = report.Failed
		g.Message += ": one of the folded processes"
	case unknown > 0:
		markUnknown(&g, r, "the peak of "+text.Count(unknown, "renderer", "renderers")+" is unknown")
	}
	checkBrowsers(&g, r)
	if g.Value == nil && unknown == 0 {
		g.Doubt("no renderer was seen")
	}
	return g
}

// heaviestRenderer returns the highest peak of a listed or folded renderer, or nil.
func heaviestRenderer(r *report.Report) (peak *uint64) {
	if top, _ := r.Heaviest(1, (*report.Process).IsRenderer); len(top) > 0 {
		peak = top[0].PeakPrivateBytes
	}
	for _, f := range r.Folded {
		if report.HeavierFirst(f.RendererPeakBytes, peak) < 0 {
			peak = f.RendererPeakBytes
		}
	}
	return peak
}

// checkBrowsers makes the gate unproven if a browser may have renderers that the report does
// not show: it renders in its main process, which may be over the limit, or it was not measured.
func checkBrowsers(g *report.Gate, r *report.Report) {
	over, _ := r.Heaviest(1, func(p *report.Process) bool {
		return p.Role == "browser" && program.Command(p.Flags).Has("single-process") &&
			(p.PeakPrivateBytes == nil || *p.PeakPrivateBytes > g.Limit)
	})
	unmeasured := slices.IndexFunc(r.Browsers, func(b report.Browser) bool { return b.PeakPrivateBytes == nil })
	if len(over) > 0 {
		peak := text.MaybeBytes(over[0].PeakPrivateBytes)
		g.Doubt(over[0].TitleWithPID() + " renders in its own process, and peaked at " + peak)
	} else if unmeasured >= 0 && !r.IsPolled() { // Polling misses a short-lived browser, which is excused.
		root := r.Index().Process(r.Browsers[unmeasured].Root)
		g.Doubt("the renderers of " + root.TitleWithPID() + " are unknown")
	}
}
