package model

import (
	"cmp"
	"slices"

	"github.com/brood/brood/internal/track/event"
)

// Survivor is a live member that would be a leak if the job ended now.
type Survivor struct {
	ID, Parent event.ID
	// LeakRoot is its topmost ancestor that is leaked too, or else the process itself.
	LeakRoot event.ID
	// Kept says that it is not a leak after all, because it is a helper, or --keep names it or an ancestor.
	Kept bool
	// InOtherJob says that it is also in an open job that does not enclose this one.
	InOtherJob bool
	// Marks names every mark that counts it, from the outermost.
	Marks []string
	// Container is the ID of the job's container that it runs in or monitors. One container is one leak.
	Container string
	// Nesting is its own, and ParentNesting and RootNesting are those of Parent and LeakRoot.
	Nesting, ParentNesting, RootNesting *event.Nesting
}

// LeaksAmong groups the survivors that are not kept by their LeakRoot.
func LeaksAmong(survivors []Survivor) map[event.ID][]event.ID {
	leaks := map[event.ID][]event.ID{}
	for _, s := range survivors {
		if !s.Kept {
			leaks[s.LeakRoot] = append(leaks[s.LeakRoot], s.ID)
		}
	}
	return leaks
}

// Excuse exempts a member and its ancestors from being leaks. It is meant for the
// command that stops the job, and for the scripts that wait for that command. The job must be open.
func (j *Job) Excuse(pid int) {
	for p := j.model.live[pid]; p != nil && p != j.root; p = p.parent {
		if p.live != nil && j.has(p) {
			j.excused[p] = true
		}
	}
}

// Survivors returns the live members that began in the job, oldest first. It also
// works on a closed job, and then includes the processes that were created since.
func (j *Job) Survivors(keep []string) (survivors []Survivor) {
	if j.open && j.Empty() {
		return nil
	}
	mayLeak := func(p *process) bool {
		return j.has(p) && !(j.open && (j.adopted[p] || j.excused[p] || j.runsInStep(p)))
	}
	isUnrelatedJob := func(other *Job) bool { return other != j && other.open && !other.encloses(j) }
	leakRoots := map[*process]*process{}
	containerRoots := map[*container]*process{}
	for _, p := range j.model.liveWhere(mayLeak) {
		s := Survivor{
			ID: p.id, Nesting: p.nesting, Kept: j.isKept(p, keep) || j.isHelper(p), Marks: p.markNames(j),
			InOtherJob: slices.ContainsFunc(p.live.jobs, isUnrelatedJob),
		}
		if p != j.root && p.parent != nil {
			s.Parent, s.ParentNesting = p.parent.id, p.parent.nesting
		}
		root := j.leakRootOf(p, leakRoots)
		c := j.containerOrMonitored(p)
		if c != nil {
			s.Container = c.id
			// An exec or a health check does not descend from its container's first process.
			root = cmp.Or(containerRoots[c], root)
		}
		s.LeakRoot, s.RootNesting = root.id, root.nesting
		if !s.Kept {
			leakRoots[p], containerRoots[c] = root, root
		}
		survivors = append(survivors, s)
	}
	return survivors
}

// leakRootOf returns the root of the nearest leaked ancestor, given the roots of all older
// leaks. It returns p if there is none, or if that root is not in the same container.
func (j *Job) leakRootOf(p *process, leakRoots map[*process]*process) *process {
	for ancestor := range p.ancestors() {
		if root := leakRoots[ancestor]; root != nil {
			if j.containerOrMonitored(root) == j.containerOrMonitored(p) {
				return root
			}
			break
		}
	}
	return p
}

func (j *Job) encloses(inner *Job) bool {
	if j.root == inner.root {
		return j.started < inner.started
	}
	return inner.root != nil && inner.root.descendsFrom(j.root)
}
