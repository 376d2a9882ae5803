package report

import (
	"maps"
	"slices"
)

// usualMainBranches are taken for the main branch if they have runs, the first before the others.
var usualMainBranches = []string{"main", "master", "trunk"}

// MainBranch returns the branch whose runs to follow, or "" if no run names one. The runs of other branches have other
// code, so they are neither its history nor its baselines.
func MainBranch(runs []CI) string {
	counts := map[string]int{}
	for _, run := range runs {
		if run.Branch != "" && run.IsOn(run.Branch) {
			counts[run.Branch]++
		}
	}
	if len(counts) == 0 {
		return ""
	}
	for _, branch := range usualMainBranches {
		if counts[branch] > 0 {
			return branch
		}
	}
	return slices.MaxFunc(slices.Sorted(maps.Keys(counts)), func(a, b string) int { return counts[a] - counts[b] })
}

// IsOn reports whether a run belongs to a branch. One whose branch is unknown belongs to any, and any belongs to "".
func (c CI) IsOn(branch string) bool {
	switch {
	case branch == "":
		return true
	// A fork's main branch is not the project's.
	case c.Tag != "", c.PullRequest && slices.Contains(usualMainBranches, c.Branch):
		return false
	}
	return c.Branch == "" || c.Branch == branch
}
