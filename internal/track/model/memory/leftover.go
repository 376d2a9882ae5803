package memory

import (
	"maps"
	"slices"

	"github.com/brood/brood/internal/track/event"
)

// Leftover is what one space, or the shared memory, still held of an owner's when the last period ended.
type Leftover struct {
	Owner Owner
	Bytes uint64
	Place Place
	// Contested says that any part of Bytes may be another's.
	Contested bool
	// Collected says that it is in the worker, and has outlasted a full collection there.
	Collected bool
	// Gone is the part that was freed after the last period. In the worker, Bytes leaves that out.
	Gone uint64
}

// Place is where a leftover lies.
type Place int

const (
	// Elsewhere is a space other than the worker's, or the shared memory.
	Elsewhere Place = iota
	// WorkerPages is the worker's space.
	WorkerPages
	// WorkerObjects is the objects of a worker that reports them. Their pages are in WorkerPages too.
	WorkerObjects
)

// Leftovers returns what the owners of all earlier periods have left. An owner can have several.
func (l *Ledger) Leftovers(at event.Time) []Leftover {
	p, w := l.Periods, &l.Periods.worker
	all := p.shared.appendLeftovers(nil, Elsewhere, p.sharedFloor)
	for _, pile := range slices.AppendSeq(slices.Clone(p.ended), maps.Keys(p.piles)) {
		if pile != w.pile {
			all = pile.appendLeftovers(all, Elsewhere, pile.floor())
		}
	}
	if w.pile != nil {
		pages, from := w.lastingPile(at), len(all)
		all = pages.appendLeftovers(all, WorkerPages, pages.level)
		for i := range all[from:] {
			all[from+i].Collected = all[from+i].Owner.Number() <= w.collectedUpTo
		}
	}
	if w.heap != nil {
		all = w.heap.appendLeftovers(all)
	}
	return all
}

// floor returns the least that the pile's space has held in the current period.
func (p *pile) floor() uint64 {
	switch {
	case p.entry == nil:
		return 0
	case p.entry.period.position == 0:
		return p.level
	}
	return p.entry.period.floor
}

func (p *pile) appendLeftovers(all []Leftover, place Place, floor uint64) []Leftover {
	gone := subtract(p.level, floor)
	for _, l := range slices.Backward(p.layers) {
		add := func(owner Owner, bytes uint64, contested bool) {
			if owner != nil {
				all = append(all, Leftover{
					Owner: owner, Bytes: bytes, Place: place, Contested: contested, Gone: min(gone, bytes),
				})
			}
		}
		var claimed uint64
		if l.owner == nil || l.isCut() { // A layer that is whole has shown itself to be its owner's.
			for _, rival := range l.rivals {
				claimed += rival.whole
				add(rival.owner, min(rival.whole, l.bytes), true)
			}
		}
		if claimed > l.bytes/2 {
			add(l.owner, l.bytes, true)
		} else {
			add(l.owner, l.bytes-claimed, false)
		}
		gone = subtract(gone, l.bytes)
	}
	return all
}
