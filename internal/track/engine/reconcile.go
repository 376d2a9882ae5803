package engine

import (
	"slices"
	"time"

	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/track/event"
	"github.com/brood/brood/internal/track/model"
)

// reconcileEvery limits how often the model is repaired, so that the repairs do not add to a lasting overload.
const reconcileEvery = 500 * time.Millisecond

// reconcile repairs the model after lost events. It adds the missing processes before it ends the dead ones, so
// that a new process can still be linked to a creator whose exit was lost.
func (e *Engine) reconcile() error {
	e.needsReconcile = false
	e.lastReconcile = time.Now()
	if err := e.source.Scan(e.sink(), 0); err != nil {
		return err
	}
	_, err := e.recordMissedExits(e.model.LiveIDs())
	return err
}

// recordMissedExits records an exit for each of these processes that has ended without an event. It returns how many
// there were.
func (e *Engine) recordMissedExits(ids []event.ID) (int, error) {
	dead := slices.DeleteFunc(ids, func(id event.ID) bool { return process.IDFromEvent(id).MayBeAlive() })
	noticed := process.Now()
	// The kernel sends an exit before /proc shows it. So if the event does not come now, it was lost.
	if len(dead) > 0 && e.failure == nil {
		if err := e.source.Collect(e.sink(), 0); err != nil {
			return 0, err
		}
	}
	recorded := 0
	for _, id := range dead {
		if p, live := e.model.Lookup(id.PID); !live || p.ID != id {
			continue
		}
		recorded++
		if e.kernel != nil {
			hookWasSkipped, err := e.kernel.Forget(id)
			if err != nil {
				return recorded, err
			}
			if hookWasSkipped {
				e.sink().Loss(event.Loss{Cause: event.RunSkipped, Count: 1, Account: id})
			}
		}
		e.model.Exit(event.Exit{At: noticed, Process: id})
	}
	return recorded, nil
}

// verify runs before each snapshot, so that no dead process is reported as running.
func (e *Engine) verify(job *model.Job) {
	if job.Lossy() && e.failure == nil {
		e.fail(e.reconcile())
	}
	recorded, err := e.recordMissedExits(job.LiveIDs())
	e.fail(err)
	if recorded > 0 && !job.Lossy() && e.opts.Source == BPF {
		job.RecordGap("some processes ended without an event")
	}
}
