// Package gate checks a report against the limits that a user asked for, and
// writes the verdicts into it.
package gate

import (
	"github.com/brood/brood/internal/estimate"
	"github.com/brood/brood/internal/report"
)

// Limits are the gates that a user asked for. The zero value has none.
type Limits struct {
	// MaxMemory limits the job's private and shared memory, and MaxRenderer one
	// renderer's private memory. Both are in bytes, and reaching them is allowed.
	MaxMemory   *uint64
	MaxRenderer *uint64

	FailOnLeak  bool
	FailOnCrash bool
	// AllowCrash names the programs and containers whose deaths FailOnCrash lets pass.
	AllowCrash []string
	// AllowUnproven keeps an unproven gate from failing the build.
	AllowUnproven   bool
	RequireComplete bool
}

// Any reports whether at least one gate was asked for.
func (l Limits) Any() bool {
	return l.MaxMemory != nil || l.MaxRenderer != nil || l.FailOnLeak || l.FailOnCrash || l.RequireComplete
}

// Judge replaces r.Gates, and reports whether one of them fails the build.
//
// A limit that was certainly exceeded fails whatever the evidence. Any other is unproven if a doubt bears on it. That
// fails the build too, unless the only doubt is that /proc was polled.
func (l Limits) Judge(r *report.Report) (failed bool) {
	r.Gates = []report.Gate{}
	if l.MaxMemory != nil {
		r.Gates = append(r.Gates, doubtPeak(judgeMemory(r, *l.MaxMemory), r))
	}
	if l.MaxRenderer != nil {
		r.Gates = append(r.Gates, doubtPeak(judgeRenderers(r, *l.MaxRenderer), r))
	}
	if l.FailOnLeak {
		r.Gates = append(r.Gates, doubtCount(judgeLeaks(r), r))
	}
	if l.FailOnCrash {
		r.Gates = append(r.Gates, doubtCount(judgeDeaths(r, l.AllowCrash), r))
	}
	if l.RequireComplete {
		r.Gates = append(r.Gates, judgeEvidence(r))
	}
	return report.Conclude(r.Gates, l.AllowUnproven)
}

// doubtPeak adds the doubts that bear on a gate on memory. The peak may lie in any work that is not in the report.
func doubtPeak(g report.Gate, r *report.Report) report.Gate {
	g.Doubt(cutShort(r), r.Job.UncountedDoubt())
	return doubtEvidence(g, r)
}

// doubtCount adds the doubts that bear on a count of leaks or deaths. Where the count is exact for the processes that
// ran, the message says what it does not cover.
func doubtCount(g report.Gate, r *report.Report) report.Gate {
	// A guard ends the processes that would have leaked, and those that were about to die.
	if r.Job.Open || r.Job.EndedByGuard() {
		g.Doubt(cutShort(r))
	}
	g = doubtEvidence(g, r)
	for _, uncovered := range []string{cutShort(r), r.Job.UncountedDoubt()} {
		if uncovered != "" && g.Verdict != report.Failed && !g.FailsBuild {
			g.Message += " (" + uncovered + ")"
		}
	}
	return g
}

func doubtEvidence(g report.Gate, r *report.Report) report.Gate {
	if r.HasGaps() {
		g.Doubt(estimate.DoubtIncomplete)
	} else if !r.Evidence.Complete && g.Verdict == report.Passed {
		g.MarkExcused(polled)
	}
	return g
}

const polled = "/proc was only polled"

func cutShort(r *report.Report) string {
	if how := r.CutShort(); how != "" {
		return "the job " + how
	}
	return ""
}

// markUnknown is for a gate whose figure is missing. Polling is excuse enough, since it misses short-lived processes.
func markUnknown(g *report.Gate, r *report.Report, why string) {
	if r.IsPolled() {
		g.MarkExcused(why)
	} else {
		g.MarkUnproven(why)
	}
}

func judgeEvidence(r *report.Report) report.Gate {
	var gap string
	if !r.Evidence.Complete {
		gap = "the evidence is incomplete: " + r.Evidence.Why()
	} else if r.Job.Interrupted() {
		gap = cutShort(r)
	}
	g := report.RequireComplete(r.Gates, gap, "the evidence is complete")
	g.Value = new(r.Evidence.LostEvents)
	return g
}
