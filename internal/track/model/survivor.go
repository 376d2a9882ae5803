package model

import (
	"cmp"
	"slices"

	"github.com/brood/brood/internal/track/event"
)

// Survivor is a member that runs, and would be leaked if the job ended now.
type Survivor struct {
	ID, Parent event.ID
	// LeakRoot is its topmost ancestor that is leaked too, or itself.
	LeakRoot event.ID
	// Kept says that it is no leak after all, as --keep names it or an ancestor.
	Kept bool
	// InOtherJob says that it is in an open job that does not enclose this one.
	InOtherJob bool
	// Marks names every mark that counts it, from the outermost.
	Marks []string
	// Container is the ID of the job's container that it is in, or is the monitor of. A container's are one leak.
	Container string
	// Nesting is its own, and ParentNesting and RootNesting those of Parent and LeakRoot.
	Nesting, ParentNesting, RootNesting *event.Nesting
}

// LeaksAmong groups the survivors that are not kept, by the root of their leak.
func LeaksAmong(survivors []Survivor) map[event.ID][]event.ID {
	leaks := map[event.ID][]event.ID{}
	for _, s := range survivors {
		if !s.Kept {
			leaks[s.LeakRoot] = append(leaks[s.LeakRoot], s.ID)
		}
	}
	return leaks
}

// Excuse keeps a member and its ancestors from being leaks. It is for the
// command that stops the job, and the scripts that wait for that command.
func (j *Job) Excuse(pid int) {
	p := j.model.live[pid]
	if p == nil || !j.open {
		return
	}
	for ; p != nil && p != j.root; p = p.parent {
		if p.run != nil && j.has(p) {
			j.excused[p] = true
		}
	}
}

// Survivors returns the live members that began in the job, oldest first. It
// works on a closed job too, where it includes those born since.
func (j *Job) Survivors(keep []string) []Survivor {
	var survivors []Survivor
	roots, containerRoots := map[*process]*process{}, map[*container]*process{}
	for _, p := range j.survivors() {
		home, root := j.homeOf(p), p
		s := Survivor{ID: p.id, Nesting: p.nesting, Kept: j.isKept(p, keep), Container: home.idOrNothing()}
		if p != j.root && p.parent != nil {
			s.Parent, s.ParentNesting = p.parent.id, p.parent.nesting
		}
		for ancestor := range p.ancestors() {
			if above, ok := roots[ancestor]; ok {
				if j.homeOf(above) == home {
					root = above
				}
				break
			}
		}
		// An exec and a health check do not descend from their container's first process.
		if home != nil {
			root = cmp.Or(containerRoots[home], root)
		}
		s.LeakRoot, s.RootNesting = root.id, root.nesting
		if !s.Kept {
			roots[p], containerRoots[home] = root, root
		}
		s.InOtherJob = slices.ContainsFunc(p.run.jobs, func(other *Job) bool {
			return other != j && other.open && !other.encloses(j)
		})
		s.Marks = p.markNames(j)
		survivors = append(survivors, s)
	}
	return survivors
}

func (j *Job) survivors() []*process {
	if j.open && j.Empty() {
		return nil
	}
	return j.model.liveWhere(func(p *process) bool {
		return j.has(p) && !(j.open && (j.adopted[p] || j.excused[p]))
	})
}

func (j *Job) encloses(inner *Job) bool {
	if j.root == inner.root {
		return j.started < inner.started
	}
	return inner.root != nil && inner.root.branchBelow(j.root) != nil
}
