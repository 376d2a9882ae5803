// Package gate checks a report against the limits that a user asked for, and
// writes the verdicts into it.
package gate

import (
	"slices"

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
	AllowCrash      []string
	RequireComplete bool
}

// Any reports whether at least one gate was asked for.
func (l Limits) Any() bool {
	return l.MaxMemory != nil || l.MaxRenderer != nil || l.FailOnLeak || l.FailOnCrash || l.RequireComplete
}

// Judge replaces r.Gates, and reports whether one of them failed.
//
// A limit that was certainly exceeded fails whatever the evidence. Any other is unproven if the
// report may have missed something, and an unproven gate in turn fails "require-complete".
func (l Limits) Judge(r *report.Report) (failed bool) {
	r.Gates = []report.Gate{}
	if l.MaxMemory != nil {
		r.Gates = append(r.Gates, judgeMemory(r, *l.MaxMemory))
	}
	if l.MaxRenderer != nil {
		r.Gates = append(r.Gates, judgeRenderers(r, *l.MaxRenderer))
	}
	if l.FailOnLeak {
		r.Gates = append(r.Gates, judgeLeaks(r))
	}
	if l.FailOnCrash {
		r.Gates = append(r.Gates, judgeDeaths(r, l.AllowCrash))
	}
	for i := range r.Gates {
		if r.Gates[i].Verdict == report.Passed {
			qualifyPass(&r.Gates[i], r)
		}
	}
	if l.RequireComplete {
		r.Gates = append(r.Gates, judgeEvidence(r))
	}
	return slices.ContainsFunc(r.Gates, func(g report.Gate) bool { return g.Verdict == report.Failed })
}

// qualifyPass makes a passed gate say what the report does not cover.
func qualifyPass(g *report.Gate, r *report.Report) {
	switch {
	case !r.Evidence.Complete:
		g.MarkUnproven(estimate.DoubtIncomplete)
	case r.Job.Open:
		g.MarkUnproven("the job is still open")
	case r.Job.CutShort() != "":
		g.MarkUnproven("the job " + r.Job.CutShort())
	case r.Job.ContainerTracking.FallsShort():
		g.MarkUnproven(r.Job.UncountedDoubt())
	case r.Job.UncountedWork() != "":
		g.Message += "; but " + r.Job.UncountedDoubt()
	}
}

func judgeEvidence(r *report.Report) report.Gate {
	g := report.Gate{Name: "require-complete", Verdict: report.Failed, Value: new(r.Evidence.LostEvents)}
	unproven := slices.IndexFunc(r.Gates, func(g report.Gate) bool { return g.Verdict == report.Unproven })
	switch {
	case !r.Evidence.Complete:
		g.Message = "the evidence is incomplete: " + r.Evidence.Why()
	case unproven >= 0:
		g.Message = r.Gates[unproven].Name + " is unproven"
	default:
		g.Verdict = report.Passed
		g.Message = "the evidence is complete"
	}
	return g
}
