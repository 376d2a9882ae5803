package history

import (
	"maps"
	"slices"
)

// usualMainBranches are followed if they have runs, the first before the others.
var usualMainBranches = []string{"main", "master", "trunk"}

// mainBranch returns the branch to follow, or "" if no run names one. The runs of other branches have other code, so
// they would look like steps and noise.
func mainBranch(runs []*run) string {
	counts := map[string]int{}
	for _, r := range runs {
		if branch := r.first.ci.Branch; branch != "" {
			counts[branch]++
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

// HasBranch reports whether any report is of this branch.
func (c *Collector) HasBranch(branch string) bool {
	for _, job := range c.jobs {
		if slices.ContainsFunc(job.entries, func(e *entry) bool { return e.ci.Branch == branch }) {
			return true
		}
	}
	return false
}

// isOn counts a run whose branch is unknown as on every branch, since older reports name none.
func (r *run) isOn(branch string) bool { return r.first.ci.Branch == "" || r.first.ci.Branch == branch }
