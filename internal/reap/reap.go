// Package reap ends leaked processes and removes their profiles. It is the only
// code in brood that kills or deletes. In doubt it does neither, and says why.
package reap

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rs/zerolog"

	"github.com/brood/brood/internal/leak"
	"github.com/brood/brood/internal/pressure"
)

// profileLead is how long before its tree a profile may have been made.
const profileLead = 60 * time.Second

// Options says what to look at and what to do. The zero value changes nothing.
type Options struct {
	leak.Options
	// Yes ends the trees. Without it, Run only tells what it would do.
	Yes            bool
	RemoveProfiles bool
	// Log gets each decision: at debug level for a tree that is left, else at
	// info level or above. The zero value logs nothing.
	Log zerolog.Logger
}

// Outcome is what became of a tree.
type Outcome string

// The outcomes.
const (
	// Left is for a tree that is no leak, or is blocked.
	Left Outcome = "left"
	// WouldEnd is for a tree that Yes would have ended.
	WouldEnd Outcome = "would_end"
	// Spared is for a tree that the second look did not condemn.
	Spared Outcome = "spared"
	// Ended is for a tree whose every member was seen to exit.
	Ended    Outcome = "ended"
	Survived Outcome = "survived"
)

// Results is what one [Run] found and did.
type Results struct {
	DryRun bool `json:"dry_run"`
	// Trees is never nil. The heaviest is first.
	Trees    []Result          `json:"trees"`
	Pressure *pressure.Reading `json:"pressure,omitempty"`
	Warnings []string          `json:"warnings"`
}

// Result is a tree as it was last judged, and what became of it.
type Result struct {
	leak.Tree
	Outcome Outcome `json:"outcome"`
	// OutcomeReason explains Spared and Survived.
	OutcomeReason string `json:"outcome_reason,omitempty"`
	Toll
	// Removals has an entry for each profile that was to be removed.
	Removals []Removal `json:"profiles,omitempty"`
}

// Run scans the host and ends the trees that the rules permit, heaviest first.
// Each is judged again just before, so ending one may relieve the pressure and
// spare the rest. Cancelling ctx spares those that Run has not begun to end.
func Run(ctx context.Context, opts Options) (Results, error) {
	found, err := leak.Scan(ctx, opts.Options)
	if err != nil {
		return Results{}, err
	}
	results := Results{DryRun: !opts.Yes, Trees: []Result{}, Pressure: found.Pressure, Warnings: found.Warnings}
	for _, tree := range found.Trees {
		result := Result{Tree: tree, Outcome: Left}
		switch {
		case !tree.Endable():
		case opts.Yes:
			result = opts.end(ctx, tree)
		default:
			result.Outcome = WouldEnd
			if opts.RemoveProfiles {
				result.Removals = opts.profilesOf(tree).preview(tree.Members)
			}
		}
		opts.log(result)
		results.Trees = append(results.Trees, result)
	}
	return results, nil
}

func (opts Options) end(ctx context.Context, first leak.Tree) Result {
	tree, err := leak.Rescan(ctx, opts.Options, first.Root())
	switch {
	case err != nil:
		return Result{Tree: first, Outcome: Spared, OutcomeReason: "the second look failed: " + err.Error()}
	case tree == nil:
		return Result{Tree: first, Outcome: Spared, OutcomeReason: "on the second look its root had ended, or was no orphaned tree's any more"}
	case !tree.Endable():
		return Result{Tree: *tree, Outcome: Spared, OutcomeReason: "on the second look: " + objection(*tree.Judgement)}
	}

	order := Order{FS: opts.FS}
	for _, member := range tree.Members {
		if member.Kept {
			order.Spared = append(order.Spared, member.ID)
		} else {
			order.Targets = append(order.Targets, Target{ID: member.ID, Depth: member.Depth})
		}
	}
	result := Result{Tree: *tree, Outcome: Ended, Toll: End(ctx, order)[""]}
	if len(result.Survivors) > 0 {
		result.Outcome, result.OutcomeReason = Survived, result.Explain()
	}
	if profiles := opts.profilesOf(*tree); opts.RemoveProfiles {
		if result.Outcome == Survived {
			profiles.Objection = StillRuns
		}
		result.Removals = profiles.Remove()
	}
	return result
}

func (opts Options) profilesOf(tree leak.Tree) Profiles {
	profiles := Profiles{
		FS:        opts.FS,
		List:      tree.Profiles,
		BornAfter: tree.Root().StartedAt().Add(-profileLead),
		TooOld:    "it was made more than 60 s before the tree",
	}
	if slices.ContainsFunc(tree.Members, func(m leak.Member) bool { return m.Kept && m.Runs() }) {
		profiles.Objection = StillRuns
	}
	return profiles
}

func objection(j leak.Judgement) string {
	if j.Verdict != leak.Leaked {
		return j.Reason
	}
	var whys []string
	for _, blocker := range j.BlockedBy {
		whys = append(whys, fmt.Sprintf("%s: %s", blocker, j.Why[blocker]))
	}
	return strings.Join(whys, "; ")
}

func (opts Options) log(r Result) {
	level, why := zerolog.InfoLevel, r.OutcomeReason
	switch r.Outcome {
	case Left:
		level, why = zerolog.DebugLevel, objection(*r.Judgement)
	case Survived:
		level = zerolog.WarnLevel
	case Ended, WouldEnd:
		why = r.Reason
	}
	opts.Log.WithLevel(level).
		Int("root_pid", r.RootPID).Uint64("root_start_ticks", r.RootStartTicks).Str("name", r.Name).Interface("uid", r.UID).
		Int("processes", r.Processes).Interface("footprint_bytes", r.FootprintBytes).
		Str("verdict", string(r.Verdict)).Interface("blocked_by", r.BlockedBy).
		Str("outcome", string(r.Outcome)).Str("reason", why).
		Msg("orphaned tree")
}
