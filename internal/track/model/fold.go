package model

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/brood/brood/internal/classify/browser"
)

// Folded sums up the finished processes of one executable that a job no longer lists.
type Folded struct {
	// Executable is empty for the group of all that did not fit into maxFoldedExecutables.
	Executable string
	Processes  int
	// CPU is known if Timed.
	CPU   time.Duration
	Timed bool
	// PeakPrivate is the highest private peak among them, and known if Measured.
	PeakPrivate uint64
	Measured    bool
	// RendererPeak is the highest private peak of a renderer or an extension, or 0.
	RendererPeak uint64
}

const maxFoldedExecutables = 1000

// folded holds the totals of all the folded processes of a job.
type folded struct {
	byExecutable       map[string]*Folded
	crashed, oomKilled int
}

// listFinished adds a process to the job's list, and folds the list if it has grown too long.
func (j *Job) listFinished(p *process) {
	j.finished = append(j.finished, p)
	p.listCount++
	if p.parent != nil {
		p.parent.childWeight = max(p.parent.childWeight, p.weight())
	}
	// Folding sorts the whole list, so it waits until there is a batch to remove.
	if limit := max(j.MaxProcesses, j.lenAfterFold); len(j.finished)-limit > limit/16+64 {
		j.foldTo(j.MaxProcesses)
	}
}

// The ranks of finished processes, from the lowest.
const (
	hasRole = 1 << (59 + iota)
	isBrowser
	explainsFailure
	hasDied
)

// weight says how notable a finished process is: by its rank, and then by its peak. A parent weighs
// more than its children, so that the processes that stay listed still form a tree.
func (p *process) weight() uint64 {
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

func isNil(p *process) bool { return p == nil }

// foldTo shortens the job's list to its most notable finished processes, and adds the others to the totals.
func (j *Job) foldTo(limit int) {
	if len(j.finished) <= limit {
		return
	}
	var foldedAParent bool
	j.eachExcess(limit, func(i int, p *process) {
		group := j.folded.add(p, j.timeOf(p).Run)
		if exited := j.model.findExited(p.id); exited != nil {
			exited.folded = append(exited.folded, group)
		}
		foldedAParent = foldedAParent || p.childWeight > 0
		p.listCount--
		j.finished[i] = nil
	})
	j.finished = slices.DeleteFunc(j.finished, isNil)
	j.lenAfterFold = len(j.finished)
	j.arguments.isStale = true
	if foldedAParent {
		for _, p := range j.finished {
			p.skipUnlistedAncestors()
		}
	}
}

// previewFold returns the list and the totals that foldTo would leave, without changing the job.
func (j *Job) previewFold(limit int) ([]*process, *folded) {
	if len(j.finished) <= limit {
		return j.finished, &j.folded
	}
	totals := j.folded
	totals.byExecutable = maps.Clone(totals.byExecutable)
	for executable, group := range totals.byExecutable {
		totals.byExecutable[executable] = new(*group)
	}
	finished := slices.Clone(j.finished)
	j.eachExcess(limit, func(i int, p *process) {
		totals.add(p, j.timeOf(p).Run)
		finished[i] = nil
	})
	return slices.DeleteFunc(finished, isNil), &totals
}

// suspects returns the processes in which a failure of the job may have begun, with their ancestors. Those are the ones
// that were refused a resource, and the last ones that failed. The latter get only a part of a short list.
func (j *Job) suspects(limit int) map[*process]bool {
	const maxFailed = 64
	suspects := map[*process]bool{}
	add := func(p *process) {
		for ; p != nil && !suspects[p]; p = p.parent {
			suspects[p] = true
		}
	}
	for _, r := range j.refusals.list {
		add(r.process)
	}
	wanted := min(maxFailed, limit/2)
	for i := len(j.finished) - 1; i >= 0 && wanted > 0; i-- {
		if p := j.finished[i]; p.exit.Status != 0 {
			add(p)
			wanted--
		}
	}
	return suspects
}

// eachExcess calls fold for the least notable finished processes beyond the limit.
// Among processes of equal weight, it picks those that exited last.
func (j *Job) eachExcess(limit int, fold func(index int, p *process)) {
	const neverFolded = math.MaxUint64
	suspects := j.suspects(limit)
	weightOf := func(p *process) uint64 {
		// The parent of a live process may have to be named as the owner of a leak.
		if p == j.root || p.liveChildren > 0 {
			return neverFolded
		}
		if suspects[p] {
			return p.weight() | explainsFailure
		}
		return p.weight()
	}
	j.weights = slices.Grow(j.weights[:0], len(j.finished))
	for _, p := range j.finished {
		j.weights = append(j.weights, weightOf(p))
	}
	slices.Sort(j.weights)
	foldable, _ := slices.BinarySearch(j.weights, neverFolded)
	excess := min(len(j.weights)-limit, foldable)
	if excess == 0 {
		return
	}
	threshold := j.weights[excess-1]
	belowThreshold, _ := slices.BinarySearch(j.weights, threshold)
	tiesToFold := excess - belowThreshold

	// Most older processes have survived an earlier fold, so going backward usually ends early.
	for i := len(j.finished) - 1; excess > 0; i-- {
		weight := weightOf(j.finished[i])
		if weight > threshold || weight == threshold && tiesToFold == 0 {
			continue
		}
		if weight == threshold {
			tiesToFold--
		}
		fold(i, j.finished[i])
		excess--
	}
}

// add returns the group that counts the process.
func (f *folded) add(p *process, cpu time.Duration) *Folded {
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
	group.CPU += cpu
	group.Timed = group.Timed || p.timed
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
	return group
}

// views returns the groups with the most processes first.
func (f *folded) views() (groups []Folded) {
	for _, group := range f.byExecutable {
		groups = append(groups, *group)
	}
	slices.SortFunc(groups, func(a, b Folded) int {
		return cmp.Or(cmp.Compare(b.Processes, a.Processes), cmp.Compare(a.Executable, b.Executable))
	})
	return groups
}
