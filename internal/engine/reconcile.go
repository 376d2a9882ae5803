package engine

import (
	"time"

	"github.com/brood/brood/bpf"
	"github.com/brood/brood/internal/event"
	"github.com/brood/brood/internal/model"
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
		if process, err := s.engine.proc.open(found.Process); err == nil {
			if stat, err := process.Stat(); err == nil {
				found.Image = new(readImage(process, stat.Name))
			}
			_ = process.Close()
		}
	}
	s.Model.Found(found)
}

func (s *sink) Loss(loss event.Loss) {
	s.engine.lost[loss.Cause] += loss.Count
	s.engine.unsettled = true
	if !s.engine.opts.Host && len(s.engine.jobs) == 1 {
		loss.Account = event.ID{} // it can be nobody else's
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
	_, err := e.buryDead(e.model.LiveIDs())
	return err
}

// buryDead ends those of the processes that /proc shows to have ended unseen,
// and counts them.
func (e *Engine) buryDead(ids []event.ID) (int, error) {
	var dead []event.ID
	for _, id := range ids {
		if name, ended := e.proc.look(id); ended {
			dead = append(dead, id)
		} else {
			e.model.Rename(id, name)
		}
	}
	// An exit is on record before /proc shows it, so what does not come now never will.
	if len(dead) > 0 && e.failure == nil {
		if err := e.source.Collect(e.sink(), 0); err != nil {
			return 0, err
		}
	}
	buried := 0
	for _, id := range dead {
		if p, live := e.model.Lookup(id.PID); !live || p.ID != id {
			continue
		}
		buried++
		e.model.Exit(event.Exit{At: now(), Process: id})
		if kernel, ok := e.source.(*bpf.Source); ok {
			if err := kernel.Forget(id); err != nil {
				return buried, err
			}
		}
	}
	return buried, nil
}

// verify makes sure, before a job is reported, that it holds no dead process as alive.
func (e *Engine) verify(job *model.Job) {
	if job.Lossy() && e.failure == nil {
		e.fail(e.reconcile())
	}
	buried, err := e.buryDead(job.LiveIDs())
	e.fail(err)
	if buried > 0 && !job.Lossy() && e.opts.Source == BPF {
		job.NoteGap("some processes ended without an event")
	}
}
