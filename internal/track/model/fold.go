package model

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/brood/brood/internal/classify/browser"
)

// Folded stands for finished processes of one executable that are not listed.
type Folded struct {
	// Executable is empty for those beyond the first maxFoldedExecutables.
	Executable string
	Processes  int
	// CPU is in nanoseconds, and known if Traced.
	CPU    int64
	Traced bool
	// PeakPrivate is that of the heaviest, and known if Measured.
	PeakPrivate uint64
	Measured    bool
	// RendererPeak is the private peak of the heaviest renderer or extension, or 0.
	RendererPeak uint64
}

const maxFoldedExecutables = 1000

type folded struct {
	byExecutable       map[string]*Folded
	crashed, oomKilled int
}

// weight says how notable a finished process is. A parent weighs at least as
// much as its children, so that what stays listed is still a tree.
func (p *process) weight() uint64 {
	const (
		hasRole = 1 << (60 + iota)
		isBrowser
		hasDied
	)
	weight := min(p.peak.RSS, hasRole-1)
	switch {
	case p.crashed():
		weight |= hasDied | isBrowser
	case p.death != nil:
		weight |= hasDied
	case p.isBrowser():
		weight |= isBrowser
	case p.role != browser.NoRole:
		weight |= hasRole
	}
	return max(weight, p.childWeight+1)
}

// foldTo leaves the job's list with its most notable finished processes.
func (j *Job) foldTo(limit int) {
	if len(j.finished) <= limit {
		return
	}
	var foldedAParent bool
	j.eachExcess(limit, func(i int, p *process) {
		j.folded.add(p)
		foldedAParent = foldedAParent || p.childWeight > 0
		p.listings--
		j.finished[i] = nil
	})
	j.finished = slices.DeleteFunc(j.finished, func(p *process) bool { return p == nil })
	j.unfolded = len(j.finished)
	if foldedAParent {
		for _, p := range j.finished {
			p.skipForgottenAncestors()
		}
	}
}

// foldedTo returns what foldTo would leave, and changes nothing.
func (j *Job) foldedTo(limit int) ([]*process, *folded) {
	if len(j.finished) <= limit {
		return j.finished, &j.folded
	}
	finished, rest := slices.Clone(j.finished), j.folded
	rest.byExecutable = maps.Clone(rest.byExecutable)
	for executable, group := range rest.byExecutable {
		rest.byExecutable[executable] = new(*group)
	}
	j.eachExcess(limit, func(i int, p *process) {
		rest.add(p)
		finished[i] = nil
	})
	return slices.DeleteFunc(finished, func(p *process) bool { return p == nil }), &rest
}

// eachExcess calls fold for the least notable finished processes beyond the limit, and of equals the latest.
func (j *Job) eachExcess(limit int, fold func(index int, p *process)) {
	const indispensable = math.MaxUint64
	weigh := func(p *process) uint64 {
		if p == j.root || p.liveChildren > 0 { // It may be named as the owner of a leak.
			return indispensable
		}
		return p.weight()
	}
	j.weights = slices.Grow(j.weights[:0], len(j.finished))[:len(j.finished)]
	weights := j.weights
	for i, p := range j.finished {
		weights[i] = weigh(p)
	}
	slices.Sort(weights)
	dispensable, _ := slices.BinarySearch(weights, indispensable)
	excess := min(len(weights)-limit, dispensable)
	if excess == 0 {
		return
	}
	threshold := weights[excess-1]
	below, _ := slices.BinarySearch(weights, threshold)
	tiesToFold := excess - below

	for i, p := range slices.Backward(j.finished) {
		weight := weigh(p)
		if weight > threshold || weight == threshold && tiesToFold == 0 {
			continue
		}
		if weight == threshold {
			tiesToFold--
		}
		fold(i, p)
		// Most of the older ones have outweighed an earlier batch, and need no second look.
		if excess--; excess == 0 {
			return
		}
	}
}

func (f *folded) add(p *process) {
	if f.byExecutable == nil {
		f.byExecutable = map[string]*Folded{}
	}
	executable := p.program.Executable
	if f.byExecutable[executable] == nil && len(f.byExecutable) >= maxFoldedExecutables {
		executable = ""
	}
	group := f.byExecutable[executable]
	if group == nil {
		group = &Folded{Executable: executable}
		f.byExecutable[executable] = group
	}
	group.Processes++
	group.CPU += p.exit.CPU
	group.Traced = group.Traced || p.exit.Traced
	group.PeakPrivate = max(group.PeakPrivate, p.peak.Private)
	group.Measured = group.Measured || p.measured
	if p.role == browser.Renderer || p.role == browser.Extension {
		group.RendererPeak = max(group.RendererPeak, p.peak.Private)
	}
	if p.crashed() {
		f.crashed++
	}
	if p.exit.OOMKilled {
		f.oomKilled++
	}
}

// groups returns the most numerous first.
func (f *folded) groups() []Folded {
	var groups []Folded
	for group := range maps.Values(f.byExecutable) {
		groups = append(groups, *group)
	}
	slices.SortFunc(groups, func(a, b Folded) int {
		return cmp.Or(cmp.Compare(b.Processes, a.Processes), cmp.Compare(a.Executable, b.Executable))
	})
	return groups
}
