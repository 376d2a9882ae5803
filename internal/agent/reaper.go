package agent

import (
	"fmt"

	"github.com/rs/zerolog"

	"github.com/brood/brood/internal/leak"
	"github.com/brood/brood/internal/reap"
)

// reaper ends leaked trees by the host rules. It never removes a profile.
type reaper struct {
	*agent
	leaks leak.Options
	// left says why each tree was left last time.
	left map[leak.ID]string
}

// sweep logs every decision, but that to leave a tree only when its grounds change.
func (r *reaper) sweep() {
	results, err := reap.Run(r.ctx, reap.Options{Options: r.leaks, Yes: true, Log: r.log.Level(max(r.log.GetLevel(), zerolog.InfoLevel))})
	if err != nil {
		if r.ctx.Err() == nil {
			r.log.Error().Err(err).Msg("look for leaks")
		}
		return
	}
	left := map[leak.ID]string{}
	for _, tree := range results.Trees {
		if tree.Outcome != reap.Left {
			r.tally.Reaped(tree.Outcome)
			continue
		}
		grounds := fmt.Sprint(tree.Verdict, tree.BlockedBy)
		if left[tree.Root()] = grounds; grounds != r.left[tree.Root()] {
			r.log.Info().Int("root_pid", tree.RootPID).Uint64("root_start_ticks", tree.RootStartTicks).Str("name", tree.Name).
				Interface("uid", tree.UID).Str("verdict", string(tree.Verdict)).Interface("blocked_by", tree.BlockedBy).
				Str("outcome", string(tree.Outcome)).Str("reason", tree.Reason).Msg("orphaned tree")
		}
	}
	r.left = left
}
