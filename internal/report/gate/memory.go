package gate

import (
	"cmp"
	"slices"

	"github.com/brood/brood/internal/estimate"
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/text"
)

func judgeMemory(r *report.Report, limit uint64) report.Gate {
	g := report.Gate{Name: "max-memory", Verdict: report.Passed, Limit: limit}
	peak := r.PeakRange()
	if peak == nil {
		g.Message = "the limit is " + text.Bytes(limit)
		markUnknown(&g, r, "the peak is unknown")
		return g
	}
	g.Value = &peak.Best
	verdict := report.Judge(*peak, estimate.Exactly(limit))
	g.Message = "memory peaked at " + againstLimit(peak.Best, limit)
	if private := r.Totals.PeakPrivateBytes; !r.HasMemory() && private != nil && *private == peak.Best {
		g.Message = "private " + g.Message
	}
	switch {
	case verdict == report.Failed:
		if peak.IsWide() && text.Bytes(peak.Lower) != text.Bytes(peak.Best) {
			g.Message += ", and certainly reached " + text.Bytes(peak.Lower)
		}
		if r.HasMemory() {
			failOnMemory(&g, r)
		} else {
			failOnPrivatePart(&g, r)
		}
	// If even the polled figure is over the limit, the doubt is about whose pages those are, and polling is no excuse.
	case verdict == report.Unproven && peak.Best <= limit && r.IsPeakOnlyPolled():
		g.MarkExcused(peak.Explain(estimate.TruePeak))
	case verdict == report.Unproven && peak.IsWide():
		g.MarkUnproven(peak.Explain(estimate.TruePeak))
	case verdict == report.Unproven:
		g.MarkUnproven(estimate.TooClose(*peak))
	case peak.IsWide():
		g.Message += ", as is the upper end of its range, " + text.Bytes(*peak.Upper)
	}
	return g
}

// failOnMemory names the mark, the shared memory and the processes behind the peak.
func failOnMemory(g *report.Gate, r *report.Report) {
	if mark := r.MarkAtHeadline(); mark != nil {
		g.Message += r.Index().InMark(mark.Name)
	}
	shared := r.SharedAtHeadline()
	mostlyShared := shared != nil && *shared >= *g.Value/2
	var holders []report.Holder
	for _, part := range r.AtMemoryPeak {
		// When shared memory is the cause, a process with under 1% of the peak is not worth naming.
		if part.Process != nil && (!mostlyShared || part.PrivateBytes >= *g.Value/100) {
			holders = append(holders, report.Holder{Process: *part.Process, PrivateBytes: part.PrivateBytes})
		}
	}
	if shared != nil && *shared > 0 {
		g.Message += ", with " + text.Bytes(*shared) + " shared"
	}
	slices.SortStableFunc(holders, func(a, b report.Holder) int { return cmp.Compare(b.PrivateBytes, a.PrivateBytes) })
	failOnHolders(g, r, holders)
}

// failOnPrivatePart is failOnMemory for a report whose shared memory is unknown.
func failOnPrivatePart(g *report.Gate, r *report.Report) {
	if mark := r.MarkAtPeak(); mark != nil {
		g.Message += r.Index().InMark(mark.Name)
	}
	if len(r.AtPeak) > 0 {
		failOnHolders(g, r, r.AtPeak)
		return
	}
	heaviest, _ := r.Heaviest(maxCulprits, func(p *report.Process) bool { return p.PeakPrivateBytes != nil })
	fail(g, heaviest, 0, idOf, withPeak)
}

// failOnHolders fails a gate and names the holders of a peak, which must be sorted heaviest first.
func failOnHolders(g *report.Gate, r *report.Report, holders []report.Holder) {
	index := r.Index()
	id := func(h report.Holder) string { return h.Process }
	fail(g, holders, 0, id, func(h report.Holder) string {
		return index.Process(h.Process).TitleWithPID() + " " + text.Bytes(h.PrivateBytes)
	})
}
