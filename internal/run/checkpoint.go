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
	// Ports and pipes help to explain a hang, so they are read only if no process has started since the last time.
	processes := 0
	snapshot := func(ctx context.Context) *report.Report {
		r := j.snapshotWithoutHandles(ctx)
		if r != nil && r.Totals.Processes == processes {
			build.AddHandles(r, j.pipes)
		} else if r != nil {
			processes = r.Totals.Processes
		}
		return r
	}
	every := j.Guards.Checkpoints.Every
	pause := every
	if j.Guards.Checkpoints.AtStart {
		pause = 0
	}
	for sleep(ctx, pause) {
		before := process.OwnCPU()
		j.savePart(ctx, output.Replaced, snapshot)
		pause = max(every, checkpointPauseFactor*(process.OwnCPU()-before))
	}
}
