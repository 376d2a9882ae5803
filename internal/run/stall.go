package run

import (
	"context"
	"os"
	"time"

	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/build"
	"github.com/brood/brood/internal/view/summary"
)

// DefaultWarnStall is longer than most healthy tests and compilations, and shorter than most runners' timeouts.
const DefaultWarnStall = 5 * time.Minute

const (
	// stallCheckInterval is the usual time between two checks for progress. A warning that is due comes sooner.
	stallCheckInterval = 10 * time.Second
	minStallCheckPause = 50 * time.Millisecond
	// stallPauseFactor is the pause after a check of a large job, as a multiple of the CPU time that it took.
	stallPauseFactor = 1000
)

// watchStalls warns of a job that makes no progress. It also looks at such a job before that, and with no warnings
// at all, because a runner's signal can end the members before brood learns of it.
func (j *job) watchStalls(ctx context.Context) {
	var clock stallClock
	if !j.Outputs.Quiet {
		clock.first = j.Guards.WarnStall
	}
	for pause := stallCheckInterval; ; {
		if left, warns := clock.untilWarning(); warns {
			pause = min(pause, max(left, minStallCheckPause))
		}
		if !sleep(ctx, pause) || j.hasCommandExited() {
			return
		}
		before := process.OwnCPU()
		isTracked := j.checkStall(ctx, &clock)
		pause = max(stallCheckInterval, stallPauseFactor*(process.OwnCPU()-before))
		if !isTracked && !sleep(ctx, stallCheckInterval) {
			return
		}
	}
}

// checkStall returns false if the job's state is unknown.
func (j *job) checkStall(ctx context.Context, clock *stallClock) bool {
	r := j.snapshotWithoutHandles(ctx)
	if r == nil || !r.Job.Open {
		return false
	}
	stall := clock.observe(r)
	isDue := clock.takeWarning()
	if !isDue && stall < stallCheckInterval/2 {
		return true
	}
	if look := j.lookAndKeep(ctx); look != nil {
		r = look
		freeGarbageOf(r)
	} else {
		build.AddChains(r)
	}
	if isDue && progressOf(r) == clock.seen && ctx.Err() == nil && !j.hasCommandExited() {
		_ = summary.WriteStall(j.Outputs.Stderr, r, clock.observe(r), summary.StyleFor(os.Stderr)) // A queue never fails.
	}
	return true
}

// lookAndKeep is for a job that makes no progress. It returns nil if the look fails.
func (j *job) lookAndKeep(ctx context.Context) *report.Report {
	look := j.look(ctx, watchTime, lookTimeout)
	j.mu.Lock()
	defer j.mu.Unlock()
	if look != nil && ctx.Err() == nil && j.stop == nil { // After a stop, the look from before it is the one that counts.
		j.lastLook = look
	}
	return look
}

// currentLook returns the last look if the job has made no progress between that and a snapshot, or else nil.
func (j *job) currentLook(r *report.Report) *report.Report {
	j.mu.Lock()
	look := j.lastLook
	j.mu.Unlock()
	if look == nil || progressOf(look) != progressOf(r) {
		return nil
	}
	return look
}
