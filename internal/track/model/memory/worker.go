package memory

import (
	"time"

	"github.com/brood/brood/internal/track/event"
)

// teardownPause is the longest pause between the frees with which a runtime takes its heap down before it exits.
const teardownPause = event.Time(500 * time.Millisecond)

// workerSpace follows the space that runs the tests more closely than the others, because its garbage is in question.
type workerSpace struct {
	// pile is nil until the space is known.
	pile *pile
	// heap is nil unless its adapter reports its objects.
	heap *heap
	// collectedUpTo is the number of the last owner before its latest full collection.
	collectedUpTo int
	clock         workerClock

	// The space has fallen to low, risen to peak, and fallen to lowAfterPeak since its pile was last updated.
	low, peak, lowAfterPeak uint64
	// level is its latest size, floor the part of that which is older, and rose the most that has been above floor.
	level, floor, rose uint64
	// garbage is how much of floor a collection may yet free.
	garbage uint64
	// lazy is the part of its entry's lazily freed pages that the pile has.
	lazy uint64
	// lastFall is when it last reached a new low, by its clock. lowBeforeTeardown is the low before the latest run of
	// such falls.
	lastFall          event.Time
	lowBeforeTeardown uint64
	hasEnded          bool
}

// SetWorkerObjects is for a worker that frees nothing until it collects garbage.
func (l *Ledger) SetWorkerObjects(objects Objects) {
	w := &l.Periods.worker
	if w.heap == nil {
		w.heap = newHeap(objects)
	}
	w.heap.now = objects
}

// HasWorkerObjects reports whether [Ledger.SetWorkerObjects] was called.
func (l *Ledger) HasWorkerObjects() bool { return l.Periods.worker.heap != nil }

// WorkerGrew returns the most that the worker's space has grown by in the current period.
func (l *Ledger) WorkerGrew() uint64 { return l.Periods.worker.rose }

// WorkerCollected records that the worker has finished a full collection, which began after the owner of this number
// had ended. The current period must have no owner.
func (l *Ledger) WorkerCollected(number int) {
	w := &l.Periods.worker
	w.addPeriod(nil)
	w.collectedUpTo = max(w.collectedUpTo, number)
	if w.heap != nil {
		w.heap.collected(number)
	}
}

// WorkerIdles records that so many of the worker's pages hold nothing, and only wait in malloc for their next use. It
// must follow [Ledger.WorkerCollected].
func (l *Ledger) WorkerIdles(bytes uint64) {
	w := &l.Periods.worker
	if !w.isLive() || bytes < NoiseBytes {
		return
	}
	level := w.pile.level
	w.pile.fall(subtract(level, bytes))
	if top := w.pile.top(); top != nil && top.isCut() {
		top.contest() // Any later test may have put its objects into these pages.
	}
	w.pile.rise(level, nil)
}

func (w *workerSpace) isLive() bool { return w.pile != nil && w.pile.entry != nil }

// follow starts again from the top of a pile.
func (w *workerSpace) follow(p *pile) {
	*w = workerSpace{
		pile: p, heap: w.heap, collectedUpTo: w.collectedUpTo, clock: w.clock, lazy: p.entry.period.lazy,
		low: p.level, peak: p.level, lowAfterPeak: p.level, lowBeforeTeardown: p.level,
		level: p.level, floor: p.level,
	}
	if w.heap != nil {
		w.garbage = w.heap.garbage()
	}
}

func (w *workerSpace) observe(at event.Time) {
	if w.pile == nil || w.hasEnded {
		return
	}
	w.lowBeforeTeardown = w.lastingLow(at)
	if w.hasEnded = !w.isLive(); w.hasEnded {
		return
	}
	level := w.pile.entry.counted()
	// A collection frees the garbage of earlier tests while this one still allocates.
	collected := min(subtract(w.level, level), w.garbage)
	w.garbage -= collected
	w.level, w.floor = level, min(subtract(w.floor, collected), level)
	w.rose = max(w.rose, level-w.floor)
	if level < min(w.low, w.lowAfterPeak) {
		w.lastFall = w.clock.read(at)
	}
	if level > w.peak {
		w.low, w.peak, w.lowAfterPeak = min(w.low, w.lowAfterPeak), level, level
	}
	w.lowAfterPeak = min(w.lowAfterPeak, level)
}

// lastingLow returns the lowest level since the pile was updated. It leaves out the falls that may be, or were, the
// runtime's teardown. Otherwise no test would keep anything in Python, which frees all objects before it exits.
func (w *workerSpace) lastingLow(at event.Time) uint64 {
	if w.hasEnded || w.clock.read(at)-w.lastFall <= teardownPause {
		return w.lowBeforeTeardown
	}
	return min(w.low, w.lowAfterPeak)
}

// addPeriod applies to the pile what the space has done since the last time.
func (w *workerSpace) addPeriod(owner Owner) {
	if !w.isLive() {
		return
	}
	p := w.pile
	p.fall(w.low)
	if w.lowAfterPeak < w.low {
		p.rise(w.peak, owner)
		p.fall(w.lowAfterPeak)
	}
	p.rise(p.entry.counted(), owner)
	if w.heap != nil {
		w.heap.addPeriod(owner, w.rose)
	}
	p.freeLazily(subtract(p.entry.period.lazy, w.lazy), owner)
	w.follow(p)
}

// lastingPile returns a copy of the pile without what the space has freed since.
func (w *workerSpace) lastingPile(at event.Time) *pile {
	p := w.pile.clone()
	p.fall(w.lastingLow(at))
	return p
}
