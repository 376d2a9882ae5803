package engine

import (
	"slices"
	"time"

	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/track/event"
	"github.com/brood/brood/internal/track/model"
)

// reconcileEvery keeps a lasting overload from being made worse.
const reconcileEvery = 500 * time.Millisecond

// sink passes events to the model, and does the I/O that some of them call for.
type sink struct {
	*model.Model
	engine *Engine
}

func (e *Engine) sink() event.Sink { return &sink{e.model, e} }

func (s *sink) Found(found event.Found) {
	if found.Image == nil {
		found.Image, _ = process.Read(process.IDOf(found.Process), func(dir process.Dir) (*event.Image, error) {
			stat, err := dir.Stat()
			if err != nil {
				return nil, err
			}
			return new(readImage(dir, stat.Name)), nil
		})
	}
	s.Model.Found(found)
}

func (s *sink) Loss(loss event.Loss) {
	s.engine.lost[loss.Cause] += loss.Count
	s.engine.unsettled = true
	if !s.engine.opts.Host && len(s.engine.jobs) == 1 {
		loss.Account = event.ID{} // With one job, every loss is that job's.
	}
	s.Model.Loss(loss)
}

// reconcile mends the model after a loss. Births come first, while the
// creators whose exits were lost are still there to take them.
func (e *Engine) reconcile() error {
	e.unsettled, e.reconciled = false, time.Now()
	if err := e.source.Census(e.sink(), 0); err != nil {
		return err
	}
	_, err := e.recordUnseenExits(e.model.LiveIDs())
	return err
}

// recordUnseenExits ends those of the processes that /proc shows to have ended unseen,
// and counts them.
func (e *Engine) recordUnseenExits(ids []event.ID) (int, error) {
	dead := slices.DeleteFunc(ids, func(id event.ID) bool { return process.IDOf(id).MayRun() })
	// The kernel sends an exit before /proc shows it, so one that does not come now was lost.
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
			unseen, err := e.kernel.Forget(id)
			if err != nil {
				return recorded, err
			}
			if unseen {
				e.sink().Loss(event.Loss{Cause: event.RunSkipped, Count: 1, Account: id})
			}
		}
		e.model.Exit(event.Exit{At: process.Now(), Process: id})
	}
	return recorded, nil
}

// verify makes sure, before a job is reported, that it holds no dead process as alive.
func (e *Engine) verify(job *model.Job) {
	if job.Lossy() && e.failure == nil {
		e.fail(e.reconcile())
	}
	recorded, err := e.recordUnseenExits(job.LiveIDs())
	e.fail(err)
	if recorded > 0 && !job.Lossy() && e.opts.Source == BPF {
		job.NoteGap("some processes ended without an event")
	}
}
