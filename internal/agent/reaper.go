package agent

import (
	"cmp"
	"fmt"

	"github.com/rs/zerolog"

	"github.com/brood/brood/internal/leak"
	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/reap"
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/findings"
)

// reaper ends leaked process trees by the rules of `brood reap`. It never removes a browser's profile.
type reaper struct {
	*agent
	leaks leak.Options
	// leftAlone says, for each tree that the last sweep left running, why it did so.
	leftAlone map[process.ID]string
}

// sweep ends the leaked trees, and logs each decision. A tree that it leaves running
// is logged again only when the reason changes.
func (r *reaper) sweep() {
	results, err := reap.Run(r.ctx, reap.Options{Options: r.leaks, Yes: true})
	if err != nil {
		if r.ctx.Err() == nil {
			r.log.Error().Err(err).Msg("scan for leaks")
		}
		return
	}
	left := map[process.ID]string{}
	for _, tree := range results.Trees {
		if tree.Outcome != report.Left {
			r.counters.Reaped(tree.Outcome)
			r.logTree(tree)
			continue
		}
		reason := fmt.Sprint(tree.Verdict, tree.BlockedBy)
		left[tree.Root()] = reason
		if reason != r.leftAlone[tree.Root()] {
			r.logTree(tree)
		}
	}
	r.leftAlone = left
}

func (r *reaper) logTree(tree findings.Result) {
	level := zerolog.InfoLevel
	if tree.Outcome == report.Survived {
		level = zerolog.WarnLevel
	}
	r.log.WithLevel(level).
		Int("root_pid", tree.RootPID).Uint64("root_start_ticks", tree.RootStartTicks).Str("name", tree.Name).
		Interface("uid", tree.UID).Int("processes", tree.Processes).Interface("footprint_bytes", tree.FootprintBytes).
		Str("verdict", string(tree.Verdict)).Interface("blocked_by", tree.BlockedBy).
		Str("outcome", string(tree.Outcome)).Str("reason", cmp.Or(tree.OutcomeReason, tree.Reason)).
		Msg("orphaned tree")
}
