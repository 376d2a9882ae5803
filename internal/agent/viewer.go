package agent

import (
	"slices"

	"github.com/brood/brood/internal/agentapi"
	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/track/event"
	"github.com/brood/brood/internal/track/model"
)

// viewer is a user in a PID namespace, as far as that decides what may be seen, and by which numbers.
type viewer struct {
	uid uint32
	process.Numbering
}

// isRoot is false for the root of a container.
func (v viewer) isRoot() bool { return v.uid == rootUID && v.Namespace == event.ID{} }

func (v viewer) owns(job model.Membership) bool {
	return job.Owner == v.uid && job.Namespace == v.Namespace
}

// sees is true for the viewer's own processes, and for members of its jobs
// whatever user they have become, as far as they are in its namespace.
func (v viewer) sees(p *model.Process, jobs []model.Membership) bool {
	return v.Shows(p.Nesting) && (v.isRoot() || p.Program.UID == v.uid || slices.ContainsFunc(jobs, v.owns))
}

func (v viewer) idOf(p *model.Process) event.ID { return v.ID(p.ID, p.Nesting) }

// anothersJob stands for an ID that is not the viewer's to know. No ID looks like it.
const anothersJob = "(another user's)"

// jobs lists a process's memberships from the innermost. That it is in another user's
// open job is told, since that forbids ending it, unless the job is from outside the viewer's container.
func (v viewer) jobs(p *model.Process, memberships []model.Membership) (jobs []agentapi.Membership) {
	for _, m := range slices.Backward(memberships) {
		job := agentapi.Membership{ID: m.Name, UID: v.UID(m.Owner), Open: m.Open}
		switch {
		case v.isRoot(), v.owns(m):
			job.Namespace = m.NamespaceName
		case m.Open && v.Shows(placeIn(m.Namespace, p.Nesting)):
			job.ID = anothersJob
		default:
			continue
		}
		jobs = append(jobs, job)
	}
	return jobs
}

// placeIn returns the part of a nesting from the namespace of an init outwards, or nil.
func placeIn(init event.ID, n *event.Nesting) *event.Nesting {
	for n != nil && n.Init != init {
		n = n.Outer
	}
	return n
}

func (v viewer) listing(job agentapi.Job) agentapi.Job {
	job.UID = v.UID(job.UID)
	return job
}
