package model

import (
	"slices"

	"github.com/brood/brood/internal/classify/program"
	"github.com/brood/brood/internal/track/event"
)

// --keep names the processes that a job may leave running. A name also keeps the
// descendants of the process that it matches.

// ancestry lists the programs above a live process, nearest first, as they were when
// each created the next. It lets --keep match an ancestor that has been folded.
type ancestry struct {
	program *program.Program
	parent  *ancestry
	depth   int
}

// maxAncestry bounds the list for a process that forks and execs in an endless loop.
const maxAncestry = 256

// ancestryOfChildren returns the ancestry of the children that p creates now.
func (p *process) ancestryOfChildren() *ancestry {
	own := p.live.ancestry
	if own != nil && (own.program == p.program || own.depth == maxAncestry) {
		return own
	}
	if cached := p.live.childAncestry; cached == nil || cached.program != p.program {
		p.live.childAncestry = &ancestry{program: p.program, parent: own}
		if own != nil {
			p.live.childAncestry.depth = own.depth + 1
		}
	}
	return p.live.childAncestry
}

// UpdateNames adds the names that /proc shows now for a live process. They are used
// only to match --keep, and are never shown.
func (m *Model) UpdateNames(id event.ID, current *program.Names) {
	if p := m.find(id); p != nil {
		p.live.names = new(*p.names())
		p.live.names.Update(current)
	}
}

func (p *process) names() *program.Names {
	if p.live != nil && p.live.names != nil {
		return p.live.names
	}
	return &p.program.Names
}

// isKept reports whether keep names a live member, its container, or one of its ancestors within the job.
func (j *Job) isKept(member *process, keep []string) bool {
	if len(keep) == 0 {
		return false
	}
	if c := j.containerOrMonitored(member); c != nil && slices.ContainsFunc(keep, c.isNamedBy) {
		return true
	}
	return j.matchesSelfOrAncestor(member, member.live.ancestry, keep)
}

// isKept reports whether keep would match the container's next run. It can name the
// container, a program that has exited in it, or the client that started it.
func (c *container) isKept(keep []string) bool {
	return slices.ContainsFunc(keep, c.isNamedBy) || slices.ContainsFunc(keep, c.finishedNames.mayMatch) ||
		c.owner != nil && c.job.matchesSelfOrAncestor(c.owner.client, c.owner.ancestry, keep)
}

// matchesSelfOrAncestor reports whether keep names a live or finished member, or one of its ancestors within the job.
func (j *Job) matchesSelfOrAncestor(member *process, above *ancestry, keep []string) bool {
	for a := above; a != nil && a != j.rootAncestry; a = a.parent {
		if a.program.MatchesAny(keep) {
			return true
		}
	}
	// An ancestor may also have got its name after it created its child.
	for p := member; p != nil; p = p.parent {
		if p.names().MatchesAny(keep) {
			return true
		}
		if p == j.root {
			break
		}
	}
	return false
}

// UnmatchedKeep returns the names that match no member. A closed job has dropped
// its finished members, so only its live ones can match.
func (j *Job) UnmatchedKeep(keep []string) []string {
	if len(keep) == 0 {
		return nil
	}
	live := j.liveMembers()
	return slices.DeleteFunc(slices.Clone(keep), func(name string) bool {
		return slices.ContainsFunc(live, func(p *process) bool { return j.isKept(p, []string{name}) }) ||
			j.open && (j.finishedNames.mayMatch(name) || j.hasContainerNamed(name))
	})
}

// nameSet holds the names of finished processes, including folded ones.
type nameSet struct {
	names map[program.Names]bool
	// last saves the lookup while many processes in a row run one program.
	last *program.Program
}

const maxNamesInSet = 4096

func (s *nameSet) add(p *program.Program) {
	if s.names == nil {
		s.names = map[program.Names]bool{}
	}
	if p != s.last && len(s.names) < maxNamesInSet {
		s.names[p.Names] = true
		s.last = p
	}
}

// mayMatch is true of every name once the set is full.
func (s *nameSet) mayMatch(name string) bool {
	for names := range s.names {
		if names.Matches(name) {
			return true
		}
	}
	return len(s.names) == maxNamesInSet
}
