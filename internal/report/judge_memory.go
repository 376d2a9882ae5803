package report

import (
	"cmp"
	"slices"

	"github.com/brood/brood/internal/text"
)

func judgeMemory(r *Report, limit uint64) Gate {
	gate := Gate{Name: "max-memory", Verdict: Passed, Limit: limit}
	t := &r.Totals
	// Private memory is a part of memory, so it can fail the gate by itself.
	if !r.HasMemory() || HeavierFirst(t.PeakPrivateBytes, t.PeakMemoryBytes) < 0 {
		why := "the peak with shared memory is unknown"
		if r.Resolution.Memory == "" {
			why += ": the brood or agent that tracked the job is too old to count it"
		}
		if gate.holdPrivatePeak(r, ""); gate.Verdict == Passed {
			gate.MarkUnproven(why)
		}
		return gate
	}
	gate.Value = t.PeakMemoryBytes
	gate.Message = "memory peaked at " + describeAgainstLimit(*gate.Value, limit)
	switch upper := t.PeakMemoryUpperBytes; {
	case *gate.Value > limit:
		gate.failOnMemory(r)
	case r.Job.UncountedWork() != "":
		gate.MarkUnproven("the job " + r.Job.UncountedWork())
	case r.Resolution.Memory == Counted:
	case upper == nil:
		gate.MarkUnproven("it was only sampled, and has no upper bound")
	case *upper > limit:
		gate.MarkUnproven("it was only sampled, and may have reached " + text.Bytes(*upper))
	default:
		gate.Message += ", as is its upper bound of " + text.Bytes(*upper)
	}
	return gate
}

// failOnMemory names the mark, the shared memory and the processes behind the peak.
func (g *Gate) failOnMemory(r *Report) {
	if mark := r.MarkAtHeadline(); mark != nil {
		g.Message += InMark(mark.Name)
	}
	shared := r.SharedAtHeadline()
	var holders []Holder
	for _, part := range r.AtMemoryPeak {
		// Beside much shared memory, a tiny process is no cause.
		if part.Process != nil && (part.PrivateBytes >= *g.Value/100 || shared == nil || *shared < *g.Value/2) {
			holders = append(holders, Holder{*part.Process, part.PrivateBytes})
		}
	}
	if shared != nil && *shared > 0 {
		g.Message += ", with " + text.Bytes(*shared) + " shared"
	}
	slices.SortStableFunc(holders, func(a, b Holder) int { return cmp.Compare(b.PrivateBytes, a.PrivateBytes) })
	g.failOnHolders(r, holders)
}

func judgePeak(r *Report, limit uint64) Gate {
	gate := Gate{Name: "max-peak", Verdict: Passed, Limit: limit}
	var leftOut string
	if r.SharedMemoryExceeds(gate) {
		leftOut = " (" + text.Bytes(*r.Totals.PeakMemoryBytes) + " with shared memory, which --max-memory gates)"
	}
	gate.holdPrivatePeak(r, leftOut)
	return gate
}

// SharedMemoryExceeds reports whether the gate is on private memory alone, and
// the peak with shared memory is higher and over its limit.
func (r *Report) SharedMemoryExceeds(g Gate) bool {
	memory := r.Totals.PeakMemoryBytes
	return g.Name == "max-peak" && memory != nil && *memory > g.Limit && HeavierFirst(memory, r.Totals.PeakPrivateBytes) < 0
}

// holdPrivatePeak holds the private peak against the gate's limit. The remark
// follows the figures in the message.
func (g *Gate) holdPrivatePeak(r *Report, remark string) {
	if g.Value = r.Totals.PeakPrivateBytes; g.Value == nil {
		g.Message = "the limit is " + text.Bytes(g.Limit)
		g.MarkUnproven("the private peak is unknown")
		return
	}
	g.Message = "private memory peaked at " + describeAgainstLimit(*g.Value, g.Limit) + remark
	if *g.Value <= g.Limit {
		return
	}
	if mark := r.MarkAtPeak(); mark != nil {
		g.Message += InMark(mark.Name)
	}
	if len(r.AtPeak) > 0 {
		g.failOnHolders(r, r.AtPeak)
		return
	}
	heaviest, _ := r.Heaviest(gateProcesses, func(p *Process) bool { return p.PeakPrivateBytes != nil })
	g.markFailed(heaviest, 0, withPeak)
}

// failOnHolders takes the holders of a peak, heaviest first.
func (g *Gate) failOnHolders(r *Report, holders []Holder) {
	index := r.Index()
	var causes []*Process
	for _, holder := range holders[:min(len(holders), gateProcesses)] {
		causes = append(causes, index.Process(holder.Process))
	}
	g.markFailed(causes, 0, func(i int, p *Process) string { return p.TitleWithPID() + " " + text.Bytes(holders[i].PrivateBytes) })
}
