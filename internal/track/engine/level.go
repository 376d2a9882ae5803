package engine

import (
	"context"
	"math"

	"github.com/brood/brood/internal/track/model"
)

// level is a caller that waits for a job's memory to reach a figure.
type level struct {
	job     *model.Job
	bytes   uint64
	ctx     context.Context
	reached chan uint64
}

// AwaitMemory returns the job's memory once that is at least so many bytes.
// Under BPF the kernel wakes the engine for it.
func (j *Job) AwaitMemory(ctx context.Context, bytes uint64) (uint64, error) {
	l := &level{j.job, bytes, ctx, make(chan uint64, 1)}
	if err := j.doOpen(func() { j.engine.levels[l] = true }); err != nil {
		return 0, err
	}
	select {
	case memory := <-l.reached:
		return memory, nil
	case <-ctx.Done():
		return 0, ctx.Err()
	case <-j.engine.failed:
		return 0, j.engine.Err()
	case <-j.closed:
	case <-j.engine.closed:
	}
	return 0, ErrClosed
}

// leastHeadroom keeps a job that hovers below a level from waking the engine at every step.
const leastHeadroom = 4 << 20

// checkLevels tells of the levels that are reached, and has the kernel wake the
// engine before another can be passed.
func (e *Engine) checkLevels() {
	headroom := uint64(math.MaxUint64)
	for l := range e.levels {
		switch {
		case !l.job.Open() || l.ctx.Err() != nil:
		case l.job.Memory() >= l.bytes:
			l.reached <- l.job.Memory()
		default:
			headroom = min(headroom, l.bytes-l.job.Memory())
			continue
		}
		delete(e.levels, l)
	}
	if e.kernel != nil {
		e.kernel.WakeOnGrowth(max(headroom, leastHeadroom))
	}
}
