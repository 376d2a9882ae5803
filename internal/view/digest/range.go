package digest

import (
	"slices"
	"strings"

	"github.com/brood/brood/internal/estimate"
	"github.com/brood/brood/internal/report"
)

// WideRange returns the range of the job's peak, or nil if it is unknown or too narrow to mention.
func WideRange(r *report.Report) *estimate.Range {
	if peak := r.PeakRange(); peak != nil && peak.IsWide() {
		return peak
	}
	return nil
}

// Caveat gives the range of the job's peak, and says why it is wide. It is empty for a narrow range.
func Caveat(r *report.Report) string {
	peak := WideRange(r)
	if peak == nil {
		return ""
	}
	return peak.Explain(estimate.TruePeak)
}

// ShortCaveat is [Caveat] without what the gates, the warnings and the evidence say already.
func ShortCaveat(r *report.Report) string {
	peak := WideRange(r)
	if peak == nil || IsInAGate(r.Gates, Caveat(r)) {
		return ""
	}
	peak.Doubts = slices.DeleteFunc(slices.Clone(peak.Doubts), func(doubt string) bool { return hasOwnLine(r, doubt) })
	return peak.Explain(estimate.TruePeak)
}

// IsInAGate reports whether the message of an unproven gate has the sentence.
func IsInAGate(gates []report.Gate, sentence string) bool {
	return slices.ContainsFunc(gates, func(g report.Gate) bool {
		return g.Verdict == report.Unproven && strings.Contains(g.Message, sentence)
	})
}

// hasOwnLine reports whether the evidence or a warning gives the cause of a doubt.
func hasOwnLine(r *report.Report, doubt string) bool {
	switch {
	case doubt == estimate.DoubtSampled:
		return r.IsPolled()
	case doubt == estimate.DoubtIncomplete || slices.Contains(r.Evidence.Reasons, doubt):
		return !r.Evidence.Complete
	}
	isAboutClient := func(client string) bool { return strings.HasPrefix(doubt, "the job ran "+client) }
	isUncounted := doubt == r.Job.UncountedDoubt() || slices.ContainsFunc(r.Job.DaemonClients, isAboutClient)
	return isUncounted && len(r.Warnings) > 0
}
