package run

import (
	"context"
	"time"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/build"
)

const (
	// watchTime is long enough to tell a busy process from one that only wakes up now and then.
	watchTime = 300 * time.Millisecond
	// lookTimeout is how long a look may take beyond its watch. A read in /proc can block, and an agent can freeze.
	lookTimeout = 3 * time.Second
	// memoryLookTimeout is how long a job may go on growing while brood looks at it.
	memoryLookTimeout = 30 * time.Millisecond
)

// look returns a snapshot that also says what the job is stuck on. It returns nil if that fails, or takes longer than
// the watch and the timeout together.
func (j *job) look(ctx context.Context, watch, timeout time.Duration) *report.Report {
	ctx, cancel := context.WithTimeout(ctx, watch+timeout)
	defer cancel()
	looks := make(chan *report.Report, 1)
	go func() {
		// A look that runs out of time still has what it has read, so that must come before the caller gives up.
		readCtx, cancel := context.WithTimeout(ctx, watch+timeout*2/3)
		defer cancel()
		r, err := j.collector.Look(readCtx, watch)
		if err != nil {
			j.Log.Debug().Err(err).Msg("look at the job")
			looks <- nil
			return
		}
		j.addEnvironment(r)
		build.AddHandles(r, j.pipes)
		looks <- r
	}()
	select {
	case r := <-looks:
		return r
	case <-ctx.Done():
		return nil
	}
}

// lookOrSnapshot does without the waits if they cannot be read at once.
func (j *job) lookOrSnapshot(ctx context.Context, timeout time.Duration) *report.Report {
	if r := j.look(ctx, 0, timeout); r != nil {
		return r
	}
	return j.snapshotWithChains(ctx)
}

// snapshotWithChains stands in for a look that has failed.
func (j *job) snapshotWithChains(ctx context.Context) *report.Report {
	r := j.snapshot(ctx)
	if r != nil {
		build.AddChains(r)
	}
	return r
}
