package report

import "slices"

// Gate is one limit, and the report's verdict under it.
type Gate struct {
	// Name is the gate's flag without dashes, such as "max-memory". Views show any name,
	// also that of a gate which this version does not have.
	Name    string  `json:"name"`
	Verdict Verdict `json:"verdict"`
	// FailsBuild is set for a failed gate, and for an unproven one whose doubt is not excused.
	FailsBuild bool `json:"fails_build"`
	// Value and Limit are bytes or counts, depending on the gate.
	Value *uint64 `json:"value"`
	Limit uint64  `json:"limit"`
	// Message names the figure and the limit in a sentence.
	Message string `json:"message"`
	// Processes has the IDs of those that caused a failure, the worst first.
	Processes []string `json:"processes"`
}

// Verdict is a gate's result.
type Verdict string

// A limit is Unproven if it lies inside the range of its figure, or if a doubt bears on that figure.
const (
	Passed   Verdict = "passed"
	Failed   Verdict = "failed"
	Unproven Verdict = "unproven"
)

// MarkUnproven sets the verdict to Unproven for a reason that fails the build, and adds that to the message.
func (g *Gate) MarkUnproven(why string) {
	g.MarkExcused(why)
	g.FailsBuild = true
}

// MarkExcused is [Gate.MarkUnproven] for a reason that does not fail the build, such as polling.
func (g *Gate) MarkExcused(why string) {
	if g.Verdict == Unproven {
		g.Message += "; and " + why
	} else {
		g.Message += ", but " + why
	}
	g.Verdict = Unproven
}

// Doubt makes a gate unproven for the first of the reasons that is not empty, unless it fails the build already.
func (g *Gate) Doubt(reasons ...string) {
	for _, why := range reasons {
		if why != "" && g.Verdict != Failed && !g.FailsBuild {
			g.MarkUnproven(why)
		}
	}
}

// Conclude settles which of the gates fail the build, and reports whether any does.
func Conclude(gates []Gate, allowUnproven bool) bool {
	for i := range gates {
		g := &gates[i]
		g.FailsBuild = g.Verdict == Failed || g.FailsBuild && !allowUnproven
	}
	return slices.ContainsFunc(gates, func(g Gate) bool { return g.FailsBuild })
}

// RequireComplete returns the gate of that name, given the other gates. gap says why the evidence is incomplete, and
// complete is the message for a pass.
func RequireComplete(others []Gate, gap, complete string) Gate {
	g := Gate{Name: "require-complete", Verdict: Failed, Message: gap, Processes: []string{}}
	unproven := slices.IndexFunc(others, func(g Gate) bool { return g.Verdict == Unproven })
	switch {
	case gap != "":
	case unproven >= 0:
		g.Message = others[unproven].Name + " is unproven"
	default:
		g.Verdict = Passed
		g.Message = complete
	}
	return g
}
