package model

import (
	"slices"

	"github.com/brood/brood/internal/track/event"
	"github.com/brood/brood/internal/track/model/memory"
)

// The reference is a slow and simple model. It keeps every process and every page,
// and computes each answer from scratch.

type refSpace struct {
	id    uint64
	pages []int // the numbers of its private pages, which a fork inherits
	file  uint64
	peak  event.Usage
	// origin is the space that it was forked from, and inherited how many pages
	// it has held ever since.
	origin    *refSpace
	inherited int
}

func (s *refSpace) usage() event.Usage {
	return event.Usage{RSS: uint64(len(s.pages)) + s.file, Private: uint64(len(s.pages))}
}

func (s *refSpace) event() event.Space {
	s.peak = memory.Max(s.peak, s.usage())
	// The stacks differ, so only a fork that the model has seen relates two spaces.
	return event.Space{ID: s.id, Stack: s.id, Now: s.usage(), Peak: s.peak}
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
	// before is the processes that had exited when the job was opened.
	before []*refProcess
	peak   memory.Peak
	// assumed has, for an adopted job, the pages that it assumes each space to hold.
	assumed map[*refSpace][]int
}

func (j *refJob) members(all []*refProcess) []*refProcess {
	return slices.DeleteFunc(slices.Clone(all), func(p *refProcess) bool {
		return !p.descendsFrom(j.root) || slices.Contains(j.before, p)
	})
}

// pagesOf returns the pages that a space holds, as far as the job can know. An
// adopted job did not see what was freed before it began. It assumes that a
// space still shares what it inherited, if the job has the origin already, and
// that all other pages are the space's own. From then on it follows each change.
func (j *refJob) pagesOf(s *refSpace, newPage func() int) []int {
	if j.adopted == nil {
		return s.pages
	}
	pages, seen := j.assumed[s]
	if !seen {
		pages = resized(j.assumed[s.origin], min(s.inherited, len(j.assumed[s.origin])), newPage)
	}
	j.assumed[s] = resized(pages, len(s.pages), newPage)
	return j.assumed[s]
}

// resized returns a copy that has lost its last pages, or gained new ones.
func resized(pages []int, size int, newPage func() int) []int {
	pages = slices.Clone(pages[:min(size, len(pages))])
	for len(pages) < size {
		pages = append(pages, newPage())
	}
	return pages
}

// sums must be called after every change, so that an adopted job sees each one.
func (j *refJob) sums(all []*refProcess, newPage func() int) memory.Sums {
	var sums memory.Sums
	spaces := map[*refSpace]bool{}
	pages := map[int]bool{}
	for _, p := range j.members(all) {
		if p.ended || spaces[p.space] {
			continue
		}
		spaces[p.space] = true
		sums.RSS += p.space.usage().RSS
		sums.Upper += p.space.usage().Private
		for _, page := range j.pagesOf(p.space, newPage) {
			pages[page] = true
		}
	}
	sums.Private, sums.Memory = uint64(len(pages)), uint64(len(pages))
	return sums
}
