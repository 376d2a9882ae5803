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
	"github.com/brood/brood/internal/track/event"
)

// profileLead is how long before its tree a profile may have been made.
const profileLead = 60 * time.Second

var errBeforeTree = errors.New("it was made more than 60 s before the tree")

// Options says what to look at and what to do. The zero value changes nothing.
type Options struct {
	leak.Options
	// Yes ends the trees. Without it, Run only tells what it would do.
	Yes            bool
	RemoveProfiles bool
}

// Run scans the host and ends the trees that the rules permit, heaviest first.
// Each is judged again just before, so ending one may relieve the pressure and
// spare the rest. Cancelling ctx spares those that Run has not begun to end.
func Run(ctx context.Context, opts Options) (findings.Reap, error) {
	found, err := leak.Scan(ctx, opts.Options)
	if err != nil {
		return findings.Reap{}, err
	}
	results := findings.Reap{DryRun: !opts.Yes, Trees: []findings.Result{}, Pressure: found.Pressure, Warnings: found.Warnings}
	for _, tree := range found.Trees {
		result := findings.Result{Tree: tree, Outcome: report.Left}
		switch {
		case !tree.Endable():
		case opts.Yes:
			result = opts.end(ctx, tree)
		default:
			result.Outcome = findings.WouldEnd
			if opts.RemoveProfiles {
				result.Removals = entries(profilesOf(tree).preview(tree.Members))
			}
		}
		results.Trees = append(results.Trees, result)
	}
	return results, nil
}

func (opts Options) end(ctx context.Context, first findings.Tree) findings.Result {
	spare := func(tree findings.Tree, why string) findings.Result {
		return findings.Result{Tree: tree, Outcome: report.Spared, OutcomeReason: why}
	}
	tree, err := leak.Rescan(ctx, opts.Options, first.Root())
	switch {
	case err != nil:
		return spare(first, "the second look failed: "+err.Error())
	case tree == nil:
		return spare(first, "on the second look its root had ended, or was no longer the root of an orphaned tree")
	case !tree.Endable():
		return spare(*tree, "on the second look: "+objection(*tree.Judgement))
	}

	killed := Kill(ctx, leak.SelectTree(*tree), nil)[event.ID{}]
	result := findings.Result{Tree: *tree, Outcome: report.Ended, Exited: killed.Exited, Killed: killed.Killed}
	for _, s := range killed.Survivors {
		result.Survivors = append(result.Survivors, findings.Survivor{ID: s.ID, Name: s.Name, Reason: s.Cause.Error()})
	}
	profiles := profilesOf(*tree)
	if len(killed.Survivors) > 0 {
		result.Outcome, result.OutcomeReason, profiles.Objection = report.Survived, killed.Explain(), leak.ErrStillRuns
	}
	if opts.RemoveProfiles {
		result.Removals = entries(profiles.Remove())
	}
	return result
}

func profilesOf(tree findings.Tree) Profiles {
	profiles := Profiles{List: tree.Profiles, BornAfter: tree.Root().StartedAt().Add(-profileLead), TooOld: errBeforeTree}
	if slices.ContainsFunc(tree.Members, func(m findings.Member) bool { return m.Kept && m.MayRun() }) {
		profiles.Objection = leak.ErrStillRuns
	}
	return profiles
}

func entries(removals []Removal) (list []report.Profile) {
	for _, removal := range removals {
		list = append(list, removal.Entry())
	}
	return list
}

func objection(j findings.Judgement) string {
	if j.Verdict != findings.Leaked {
		return j.Reason
	}
	var whys []string
	for _, blocker := range j.BlockedBy {
		whys = append(whys, fmt.Sprintf("%s: %s", blocker, j.Why[blocker]))
	}
	return strings.Join(whys, "; ")
}
