package digest

import (
	"slices"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/diff"
)

// Blocking returns the gates that fail the build, with the failed ones before the unproven.
func Blocking(gates []report.Gate) []report.Gate {
	var failed, unproven []report.Gate
	for _, gate := range gates {
		if gate.Verdict == report.Failed {
			failed = append(failed, gate)
		} else if gate.FailsBuild {
			unproven = append(unproven, gate)
		}
	}
	return slices.Concat(failed, unproven)
}

// GateTrouble says why a gate fails the build. It holds no text from the report.
func GateTrouble(gate report.Gate) string {
	if gate.Verdict == report.Failed {
		return "a gate failed"
	}
	return "a gate is unproven"
}

// HowToAllow explains a build that fails only because of unproven gates. It is empty for any other.
func HowToAllow(gates []report.Gate) string {
	if blocking := Blocking(gates); len(blocking) == 0 || blocking[0].Verdict == report.Failed {
		return ""
	}
	return "an unproven gate fails the build; --allow-unproven lets it pass"
}

// HowToAllowJob is [HowToAllow], unless the job has failed or is cut short anyway.
func HowToAllowJob(r *report.Report) string {
	if status := r.Job.Status; status != nil && *status != 0 || r.CutShort() != "" {
		return ""
	}
	return HowToAllow(r.Gates)
}

// HowToAllowDiff is [HowToAllow] for a comparison, which also fails for a missing report, and always for a damaged one.
func HowToAllowDiff(d *diff.Diff) string {
	blocking := Blocking(d.Gates)
	switch {
	case len(d.Damaged) > 0 || len(blocking) > 0 && blocking[0].Verdict == report.Failed:
		return ""
	case d.FailsForLack():
		return "a missing report fails the build. Give a renamed job its old name with --name; " +
			"for a removed one, add --allow-unproven"
	}
	return HowToAllow(d.Gates)
}
