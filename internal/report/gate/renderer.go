package gate

import (
	"github.com/brood/brood/internal/classify/browser"
	"github.com/brood/brood/internal/classify/program"
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/text"
)

func judgeRenderers(r *report.Report, limit uint64) report.Gate {
	g := report.Gate{Name: "max-renderer", Verdict: report.Passed, Value: heaviestRenderer(r), Limit: limit}
	g.Message = "no renderer was seen over the limit of " + text.Bytes(limit)
	if g.Value != nil {
		g.Message = "the heaviest renderer peaked at " + againstLimit(*g.Value, limit)
	}
	over, total := r.Heaviest(maxCulprits, func(p *report.Process) bool {
		return p.IsRenderer() && p.PeakPrivateBytes != nil && *p.PeakPrivateBytes > limit
	})
	_, unknown := r.Heaviest(0, func(p *report.Process) bool { return p.IsRenderer() && p.PeakPrivateBytes == nil })
	switch {
	case total > 0:
		fail(&g, over, total, withPeak)
	case g.Value != nil && *g.Value > limit:
		g.Verdict = report.Failed
		g.Message += ": one of the folded processes"
	case unknown > 0:
		g.MarkUnproven("the peak of " + text.Count(unknown, "renderer", "renderers") + " is unknown")
	default:
		checkSingleProcess(&g, r)
		checkUnrecognisedBrowser(&g, r)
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

// checkSingleProcess leaves the gate unproven if a browser renders in its main
// process, and that process may be over the limit.
func checkSingleProcess(g *report.Gate, r *report.Report) {
	over, _ := r.Heaviest(1, func(p *report.Process) bool {
		return p.Role == "browser" && program.Command(p.Flags).Has("single-process") &&
			(p.PeakPrivateBytes == nil || *p.PeakPrivateBytes > g.Limit)
	})
	if len(over) > 0 {
		peak := text.MaybeBytes(over[0].PeakPrivateBytes)
		g.MarkUnproven(over[0].TitleWithPID() + " renders in its own process, and peaked at " + peak)
	}
}

// checkUnrecognisedBrowser is for a report from before deaths were counted, when only Chromium was known.
func checkUnrecognisedBrowser(g *report.Gate, r *report.Report) {
	if r.Totals.Deaths != nil || g.Verdict != report.Passed {
		return
	}
	unknown, _ := r.Heaviest(1, func(p *report.Process) bool {
		return p.Program != nil && (browser.Firefox.IsCommonName(p.Name) || browser.WebKit.IsCommonName(p.Name))
	})
	if len(unknown) > 0 {
		g.MarkUnproven("the report does not know " + unknown[0].Title() + " for a browser")
	}
}
