package gate

import (
	"cmp"
	"slices"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/text"
)

func judgeMemory(r *report.Report, limit uint64) report.Gate {
	g := report.Gate{Name: "max-memory", Verdict: report.Passed, Limit: limit}
	t := &r.Totals
	// A peak below its own private part cannot be right, and is treated as unknown.
	if !r.HasMemory() || report.HeavierFirst(t.PeakPrivateBytes, t.PeakMemoryBytes) < 0 {
		judgePrivatePart(&g, r)
		return g
	}
	g.Value = t.PeakMemoryBytes
	g.Message = "memory peaked at " + againstLimit(*g.Value, limit)
	switch upper := t.PeakMemoryUpperBytes; {
	case *g.Value > limit:
		failOnMemory(&g, r)
	case r.Job.UncountedWork() != "":
		g.MarkUnproven("the job " + r.Job.UncountedWork())
	case r.Resolution.Memory == report.Counted:
	case upper == nil:
		g.MarkUnproven("it was only sampled, and has no upper bound")
	case *upper > limit:
		g.MarkUnproven("it was only sampled, and may have reached " + text.Bytes(*upper))
	default:
		g.Message += ", as is its upper bound of " + text.Bytes(*upper)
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

// judgePrivatePart judges a report whose shared memory is unknown. The private
// part alone can fail the gate, but can never pass it.
func judgePrivatePart(g *report.Gate, r *report.Report) {
	g.Value = r.Totals.PeakPrivateBytes
	if g.Value == nil {
		g.Message = "the limit is " + text.Bytes(g.Limit)
		g.MarkUnproven("the private peak is unknown")
		return
	}
	g.Message = "private memory peaked at " + againstLimit(*g.Value, g.Limit)
	if *g.Value <= g.Limit {
		g.MarkUnproven("the peak with shared memory is unknown")
		return
	}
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
