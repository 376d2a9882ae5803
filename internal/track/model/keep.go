package model

import (
	"slices"

	"github.com/brood/brood/internal/classify/program"
	"github.com/brood/brood/internal/track/event"
)

// ancestry lists the programs above a live process, nearest first, as they were
// when each created the next. --keep must find a name there even after its
// process has been folded.
type ancestry struct {
	program *program.Program
	above   *ancestry
	depth   int
}

// maxAncestry bounds the list of a process that forks and execs for ever.
const maxAncestry = 256

// ancestryBelow returns the ancestry of the children that p creates now.
func (p *process) ancestryBelow() *ancestry {
	own := p.run.ancestry
	if own != nil && (own.program == p.program || own.depth == maxAncestry) {
		return own
	}
	if below := p.run.below; below == nil || below.program != p.program {
		p.run.below = &ancestry{program: p.program, above: own}
		if own != nil {
			p.run.below.depth = own.depth + 1
		}
	}
	return p.run.below
}

// Rename tells the model what /proc shows now of the names of a live process.
// They serve only to match --keep, and are never shown.
func (m *Model) Rename(id event.ID, now *program.Names) {
	if p := m.find(id); p != nil {
		p.run.names = new(*p.names())
		p.run.names.Update(now)
	}
}

func (p *process) names() *program.Names {
	if p.run != nil && p.run.names != nil {
		return p.run.names
	}
	return &p.program.Names
}

// isKept reports whether keep names a live member, its container, or an ancestor within the job.
func (j *Job) isKept(member *process, keep []string) bool {
	if len(keep) == 0 {
		return false
	}
	if c := j.homeOf(member); c != nil && slices.ContainsFunc(keep, c.isNamedBy) {
		return true
	}
	return j.namesLine(member, member.run.ancestry, keep)
}

// isKept reports whether keep would name the container's next run: by the container,
// by a program that has ended in it, or by the client that started it.
func (c *container) isKept(keep []string) bool {
	return slices.ContainsFunc(keep, c.isNamedBy) || slices.ContainsFunc(keep, c.finishedNames.mayMatch) ||
		c.owner != nil && c.job.namesLine(c.owner.client, c.owner.ancestry, keep)
}

// namesLine reports whether keep names a member, which may have ended, or an ancestor within the job.
func (j *Job) namesLine(member *process, above *ancestry, keep []string) bool {
	for a := above; a != nil && a != j.aboveRoot; a = a.above {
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

// UnmatchedKeep returns the names that mean no member. A closed job has
// forgotten its finished members, so there only the live ones count.
func (j *Job) UnmatchedKeep(keep []string) []string {
	if len(keep) == 0 {
		return nil
	}
	live := j.model.liveWhere(j.has)
	return slices.DeleteFunc(slices.Clone(keep), func(name string) bool {
		return slices.ContainsFunc(live, func(p *process) bool { return j.isKept(p, []string{name}) }) ||
			j.open && j.finishedNames.mayMatch(name) || j.hasContainerNamed(name)
	})
}

// nameSet holds the names of finished members, folded ones too.
type nameSet struct {
	names map[program.Names]bool
	// last saves the lookup while a storm of forks runs one program.
	last *program.Program
}

const maxNamesInSet = 4096

func (s *nameSet) add(p *program.Program) {
	if s.names == nil {
		s.names = map[program.Names]bool{}
	}
	if p != s.last && len(s.names) < maxNamesInSet {
		s.names[p.Names], s.last = true, p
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
