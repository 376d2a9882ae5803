package agent

import (
	"slices"

	"github.com/brood/brood/internal/agentapi"
	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/track/event"
	"github.com/brood/brood/internal/track/model"
)

// viewer is a user in a set of namespaces. It decides which processes and jobs a response may show,
// and converts their PIDs, start times and UIDs.
type viewer struct {
	uid uint32
	process.Numbering
}

// isRoot reports whether the viewer is the host's root. A container's root is an ordinary user.
func (v viewer) isRoot() bool { return v.uid == rootUID && v.Namespace == event.ID{} }

func (v viewer) owns(job model.Membership) bool {
	return job.Owner == v.uid && job.Namespace == v.Namespace
}

// canSee reports whether the viewer may see a process. It must be in the viewer's PID namespace and, unless
// the viewer is root, either run as the viewer or be a member of one of the viewer's jobs.
func (v viewer) canSee(p *model.Process, jobs []model.Membership) bool {
	return v.IsVisible(p.Nesting) && (v.isRoot() || p.Program.UID == v.uid || slices.ContainsFunc(jobs, v.owns))
}

func (v viewer) idOf(p *model.Process) event.ID { return v.ID(p.ID, p.Nesting) }

// hiddenJobID replaces a job ID that the viewer may not see. It is not a valid ID.
const hiddenJobID = "(another user's)"

// jobs lists a process's jobs, innermost first. Another user's open job is listed without its ID, because
// clean-up must not end its members. It is left out if it was opened outside the viewer's container.
func (v viewer) jobs(p *model.Process, memberships []model.Membership) (jobs []agentapi.Membership) {
	for _, m := range slices.Backward(memberships) {
		job := agentapi.Membership{ID: m.Name, UID: v.UID(m.Owner), Open: m.Open}
		switch {
		case v.isRoot(), v.owns(m):
			job.Namespace = m.NamespaceName
		case m.Open && v.IsVisible(findLevel(m.Namespace, p.Nesting)):
			job.ID = hiddenJobID
		default:
			continue
		}
		jobs = append(jobs, job)
	}
	return jobs
}

// findLevel returns the level of n that is the PID namespace with the given init process, or nil.
func findLevel(init event.ID, n *event.Nesting) *event.Nesting {
	for n != nil && n.Init != init {
		n = n.Outer
	}
	return n
}

// listing converts a job's UID for the viewer.
func (v viewer) listing(job agentapi.Job) agentapi.Job {
	job.UID = v.UID(job.UID)
	return job
}
