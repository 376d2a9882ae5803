package run

import (
	"context"
	"time"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/build"
)

// lastSnapshotTimeout is how long a frozen agent may delay the end of a job that has timed out.
const lastSnapshotTimeout = 10 * time.Second

// watchTime sends on over once the job has timed out. It watches the job's last moments, and so does not prolong it.
func (j *job) watchTime(ctx context.Context, over chan<- build.Stop) {
	deadline := j.startedAt.Add(j.Guards.Timeout)
	if !sleep(ctx, time.Until(deadline)-watchTime) {
		return
	}
	snapshot := j.look(ctx, min(watchTime, j.Guards.Timeout), lookTimeout)
	if !sleep(ctx, time.Until(deadline)) {
		return
	}
	if snapshot == nil {
		ctx, cancel := context.WithTimeout(ctx, lastSnapshotTimeout)
		defer cancel()
		snapshot = j.snapshotWithChains(ctx)
	}
	reason := report.Stopped{Cause: report.StoppedByTimeout, Timeout: new(report.MillisOf(j.Guards.Timeout))}
	over <- build.Stop{Reason: reason, Snapshot: snapshot}
}
