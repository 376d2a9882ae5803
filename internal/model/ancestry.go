package model

import (
	"path"
	"slices"
)

// ancestry lists the programs above a live process, nearest first, as they were
// when each created the next. --keep must find a name there even after its
// process has been folded.
type ancestry struct {
	program *Program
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

// isKept reports whether keep names a live member, or an ancestor within the job.
func (j *Job) isKept(member *process, keep []string) bool {
	if len(keep) == 0 {
		return false
	}
	for a := member.run.ancestry; a != nil && a != j.aboveRoot; a = a.above {
		if a.program.isNamed(keep) {
			return true
		}
	}
	// A process may also have got its name since it created the next.
	for p := member; p != nil; p = p.parent {
		if p.program.isNamed(keep) || p.run != nil && isAmong(p.run.renamed, keep) {
			return true
		}
		if p == j.root {
			break
		}
	}
	return false
}

const maxNameBytes = 15

// isAmong compares a name as the kernel cuts it.
func isAmong(name string, names []string) bool {
	return name != "" && slices.ContainsFunc(names, func(other string) bool { return name == other[:min(len(other), maxNameBytes)] })
}

func (p *Program) isNamed(names []string) bool {
	return isAmong(p.Name, names) || slices.ContainsFunc(names, func(name string) bool {
		return name != "" && (name == p.Script || name == p.Executable || name == path.Base(p.Executable))
	})
}
