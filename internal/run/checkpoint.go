package run

import (
	"context"
	"time"

	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/build"
	"github.com/brood/brood/internal/view/output"
)

// Checkpoints says when the output files are saved while a job runs. The zero value is never.
type Checkpoints struct {
	Every   time.Duration
	AtStart bool
}

// DefaultCheckpoints costs a short job nothing.
var DefaultCheckpoints = Checkpoints{Every: 5 * time.Second}

// checkpointPauseFactor is the minimum pause after a checkpoint, as a multiple of the CPU time that it took.
const checkpointPauseFactor = 60

func (j *job) writeCheckpoints(ctx context.Context) {
	every := j.Guards.Checkpoints.Every
	pause := every
	if j.Guards.Checkpoints.AtStart {
		pause = 0
	}
	for last := (progress{}); sleep(ctx, pause); {
		before := process.OwnCPU()
		last = j.writeCheckpoint(ctx, last)
		pause = max(every, checkpointPauseFactor*(process.OwnCPU()-before))
	}
}

// writeCheckpoint takes and returns the job's progress. Waits, ports and pipes help to explain a hang, so it reads
// them only if there has been none.
func (j *job) writeCheckpoint(ctx context.Context, last progress) (now progress) {
	needsLook := false
	j.savePart(ctx, output.Replaced, func(ctx context.Context) *report.Report {
		r := j.snapshotWithoutHandles(ctx)
		if r == nil {
			return nil
		}
		if now = progressOf(r); now != last {
			return r
		}
		// A look is renewed once the stall has doubled.
		look := j.currentLook(r)
		if needsLook = look == nil || r.Job.Duration-now.latest > 2*(look.Job.Duration-now.latest); needsLook {
			return nil
		}
		build.AddHandles(r, j.pipes)
		return r
	})
	if needsLook {
		j.lookAndKeep(ctx) // This takes a while, so it must not hold the lock on the files.
		j.save(ctx)
	}
	return now
}
