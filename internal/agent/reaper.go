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

// reaper ends leaked trees by the host rules. It never removes a profile.
type reaper struct {
	*agent
	leaks leak.Options
	// left says why each tree was left last time.
	left map[process.ID]string
}

// sweep logs every decision, but that to leave a tree only when its grounds change.
func (r *reaper) sweep() {
	results, err := reap.Run(r.ctx, reap.Options{Options: r.leaks, Yes: true})
	if err != nil {
		if r.ctx.Err() == nil {
			r.log.Error().Err(err).Msg("look for leaks")
		}
		return
	}
	left := map[process.ID]string{}
	for _, tree := range results.Trees {
		if tree.Outcome != report.Left {
			r.tally.Reaped(tree.Outcome)
		} else if left[tree.Root()] = fmt.Sprint(tree.Verdict, tree.BlockedBy); left[tree.Root()] == r.left[tree.Root()] {
			continue
		}
		r.logTree(tree)
	}
	r.left = left
}

func (r *reaper) logTree(tree findings.Result) {
	level := zerolog.InfoLevel
	if tree.Outcome == report.Survived {
		level = zerolog.WarnLevel
	}
	r.log.WithLevel(level).
		Int("root_pid", tree.RootPID).Uint64("root_start_ticks", tree.RootStartTicks).Str("name", tree.Name).Interface("uid", tree.UID).
		Int("processes", tree.Processes).Interface("footprint_bytes", tree.FootprintBytes).
		Str("verdict", string(tree.Verdict)).Interface("blocked_by", tree.BlockedBy).
		Str("outcome", string(tree.Outcome)).Str("reason", cmp.Or(tree.OutcomeReason, tree.Reason)).
		Msg("orphaned tree")
}
