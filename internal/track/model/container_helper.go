package model

import (
	"github.com/brood/brood/internal/docker"
	"github.com/brood/brood/internal/track/event"
)

// isHelper reports whether a live member is meant to outlive the job, as package docker explains. It is then kept, as
// if --keep named it.
func (j *Job) isHelper(p *process) bool {
	if c := j.containerOrMonitored(p); c != nil {
		return docker.IsRyukName(c.name) || docker.IsRyuk(&p.program.Names)
	}
	if !p.live.isPause && !docker.IsPausedPodman(p.names()) {
		return false
	}
	// Below a monitor it is a pod's container, which the job need not be following.
	for above := p.live.ancestry; above != nil; above = above.parent {
		if docker.IsMonitor(&above.program.Names) {
			return false
		}
	}
	return true
}

// PossibleHelpers returns the live members that only their current names can show to be helpers.
func (j *Job) PossibleHelpers() []event.ID {
	return idsOf(j.model.liveWhere(func(p *process) bool { return j.has(p) && docker.IsPodman(&p.program.Names) }))
}
