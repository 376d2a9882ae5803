package engine

import (
	"context"
	"math"

	"github.com/brood/brood/internal/track/model"
)

// threshold is a call of AwaitMemory that is still waiting.
type threshold struct {
	job     *model.Job
	bytes   uint64
	ctx     context.Context
	reached chan uint64
}

// AwaitMemory waits until the job's memory is at least this many bytes, and returns it. Under BPF the kernel wakes
// the engine in time, whatever [Options.Latency] is.
func (j *Job) AwaitMemory(ctx context.Context, bytes uint64) (uint64, error) {
	t := &threshold{job: j.job, bytes: bytes, ctx: ctx, reached: make(chan uint64, 1)}
	if err := j.whileOpen(func() { j.engine.thresholds[t] = true }); err != nil {
		return 0, err
	}
	select {
	case memory := <-t.reached:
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

// minHeadroom keeps a job that stays just below a threshold from waking the engine at every small step.
const minHeadroom = 4 << 20

// checkThresholds ends the waits whose threshold is reached, and asks the kernel for a wake-up before another one can
// be passed.
func (e *Engine) checkThresholds() {
	headroom := uint64(math.MaxUint64)
	for t := range e.thresholds {
		switch {
		case !t.job.Open() || t.ctx.Err() != nil:
		case t.job.Memory() >= t.bytes:
			t.reached <- t.job.Memory()
		default:
			headroom = min(headroom, t.bytes-t.job.Memory())
			continue
		}
		delete(e.thresholds, t)
	}
	if e.kernel != nil {
		e.kernel.WakeOnGrowth(max(headroom, minHeadroom))
	}
}
