package engine

import (
	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/track/event"
	"github.com/brood/brood/internal/track/model"
)

// sink passes events to the model, and adds what the engine has to do for some of them.
type sink struct {
	*model.Model
	engine *Engine
}

func (e *Engine) sink() event.Sink { return &sink{e.model, e} }

// Found reads the process's program from /proc, if the source has not supplied it.
func (s *sink) Found(found event.Found) {
	if found.Image == nil {
		found.Image, _ = process.Read(process.IDFromEvent(found.Process), func(dir process.Dir) (*event.Image, error) {
			stat, err := dir.Stat()
			if err != nil {
				return nil, err
			}
			return new(readImage(dir, stat.Name)), nil
		})
	}
	s.Model.Found(found)
}

func (s *sink) Traffic(traffic event.Traffic) {
	s.engine.docker.used = s.engine.docker.used || traffic.Step == event.Request
	s.Model.Traffic(traffic)
}

func (s *sink) Loss(loss event.Loss) {
	s.engine.lost[loss.Cause] += loss.Count
	s.engine.needsReconcile = true
	if !s.engine.opts.Host && !s.engine.docker.used && len(s.engine.jobs) == 1 {
		loss.Account = event.ID{} // If only one job is tracked, every loss is that job's.
	}
	s.Model.Loss(loss)
}
