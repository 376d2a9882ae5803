package model

import (
	"slices"

	"github.com/brood/brood/internal/event"
)

// The reference keeps every process and every page for ever, and works out each
// answer from nothing.

type refSpace struct {
	id    uint64
	pages []int // private pages by name; a fork copies the names
	file  uint64
	peak  event.Usage
}

func (s *refSpace) usage() event.Usage {
	return event.Usage{RSS: uint64(len(s.pages)) + s.file, Private: uint64(len(s.pages))}
}

func (s *refSpace) event() event.Space {
	s.peak = higher(s.peak, s.usage())
	return event.Space{ID: s.id, Now: s.usage(), Peak: s.peak}
}

type refProcess struct {
	id      event.ID
	creator *refProcess
	space   *refSpace
	peak    event.Usage
	ended   bool
	atExit  event.Usage
	code    int
}

func (p *refProcess) descendsFrom(root *refProcess) bool {
	return p != nil && (p == root || p.creator.descendsFrom(root))
}

type refJob struct {
	job     *Job
	root    *refProcess
	adopted []*refProcess
	// before is what had ended when the job was opened.
	before []*refProcess
	peak   Sums
}

func (j *refJob) members(all []*refProcess) []*refProcess {
	return slices.DeleteFunc(slices.Clone(all), func(p *refProcess) bool {
		return !p.descendsFrom(j.root) || slices.Contains(j.before, p)
	})
}

func sumOf(members []*refProcess) Sums {
	var sums Sums
	spaces, pages := map[*refSpace]bool{}, map[int]bool{}
	for _, p := range members {
		if p.ended || spaces[p.space] {
			continue
		}
		spaces[p.space] = true
		sums.RSS += p.space.usage().RSS
		sums.Upper += p.space.usage().Private
		for _, page := range p.space.pages {
			pages[page] = true
		}
	}
	sums.Private = uint64(len(pages))
	return sums
}
