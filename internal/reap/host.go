package reap

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/brood/brood/internal/leak"
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/findings"
)

// maxProfileHeadStart is how long before its tree's root a profile may have been created.
const maxProfileHeadStart = 60 * time.Second

var errBeforeTree = errors.New("it was made more than 60 s before the tree")

// Options says what to scan and what to do. With the zero value, nothing is changed.
type Options struct {
	leak.Options
	// Yes terminates the trees. Without it, Run only reports what it would do.
	Yes            bool
	RemoveProfiles bool
}

// Run scans the host and terminates the trees that the rules permit, heaviest first. Each tree is judged again just
// before, so terminating one may relieve the memory pressure and spare the rest. Cancelling ctx spares the trees
// that Run has not started on.
func Run(ctx context.Context, opts Options) (findings.Reap, error) {
	found, err := leak.Scan(ctx, opts.Options)
	if err != nil {
		return findings.Reap{}, err
	}
	results := findings.Reap{
		DryRun: !opts.Yes, Trees: []findings.Result{}, Pressure: found.Pressure, Warnings: found.Warnings,
	}
	for _, tree := range found.Trees {
		result := findings.Result{Tree: tree, Outcome: report.Left}
		switch {
		case !tree.Endable():
		case opts.Yes:
			result = opts.terminate(ctx, tree)
		default:
			result.Outcome = findings.WouldEnd
			if opts.RemoveProfiles {
				result.Removals = reportEntries(profilesOf(tree).preview(tree.Members))
			}
		}
		results.Trees = append(results.Trees, result)
	}
	return results, nil
}

func (opts Options) terminate(ctx context.Context, first findings.Tree) findings.Result {
	spare := func(tree findings.Tree, why string) findings.Result {
		return findings.Result{Tree: tree, Outcome: report.Spared, OutcomeReason: why}
	}
	tree, err := leak.Rescan(ctx, opts.Options, first.Root())
	switch {
	case err != nil:
		return spare(first, "the second scan failed: "+err.Error())
	case tree == nil:
		return spare(first, "on the second scan its root had ended, or was no longer the root of an orphaned tree")
	case !tree.Endable():
		return spare(*tree, "on the second scan: "+whyNotEndable(*tree.Judgement))
	}

	killed := Kill(ctx, leak.SelectTree(*tree), nil)[""]
	result := findings.Result{Tree: *tree, Outcome: report.Ended, Exited: killed.Exited, Killed: killed.Killed}
	for _, s := range killed.Survivors {
		result.Survivors = append(result.Survivors, findings.Survivor{ID: s.ID, Name: s.Name, Reason: s.Cause.Error()})
	}
	profiles := profilesOf(*tree)
	if len(killed.Survivors) > 0 {
		result.Outcome, result.OutcomeReason = report.Survived, killed.Explain()
		profiles.LeaveAll = leak.ErrStillRuns
	}
	if opts.RemoveProfiles {
		result.Removals = reportEntries(profiles.Remove())
	}
	return result
}

func profilesOf(tree findings.Tree) Profiles {
	bornAfter := tree.Root().StartedAt().Add(-maxProfileHeadStart)
	profiles := Profiles{List: tree.Profiles, BornAfter: bornAfter, TooOld: errBeforeTree}
	if slices.ContainsFunc(tree.Members, func(m findings.Member) bool { return m.Kept && m.MayBeAlive() }) {
		profiles.LeaveAll = leak.ErrStillRuns
	}
	return profiles
}

func reportEntries(removals []Removal) (list []report.Profile) {
	for _, removal := range removals {
		list = append(list, removal.Entry())
	}
	return list
}

func whyNotEndable(j findings.Judgement) string {
	if j.Verdict != findings.Leaked {
		return j.Reason
	}
	var reasons []string
	for _, blocker := range j.BlockedBy {
		reasons = append(reasons, fmt.Sprintf("%s: %s", blocker, j.Why[blocker]))
	}
	return strings.Join(reasons, "; ")
}
