package memory

// LargeBytes is more than malloc keeps for reuse in one block, and more than V8's young generation grows by at once.
const LargeBytes = 32 << 20

// maxTries is how many collections may pass before a batch that they do not explain is given up.
const maxTries = 4

// Objects is what a runtime says of its objects. All sizes include garbage.
type Objects struct {
	// Buffers lie outside its heap, in blocks from malloc.
	Buffers uint64
	// Small is those in its heap, of which Young have met no collection of any kind. Room is the size of that heap.
	Small, Young, Room uint64
}

// heap divides the objects of a worker that frees nothing until it collects garbage, as Node.js does.
//
// Pages say little about such a worker: its heap and malloc keep those of freed objects, and give them to the next
// test. So its adapter reports the size of its objects, and when a full collection has run. From one collection to the
// next, the size of the survivors grows by what the [batch] of tests between them has kept.
//
// But a collection comes in the midst of a later test, whose own objects then pass for survivors. Its large buffers
// take new pages, and so can be taken off. Its small objects can hide in freed pages, and need more caution.
type heap struct {
	buffers, small region
	// now is the latest report, and last the one at the end of the last period.
	now, last Objects
	// lastNumber is that of the last owner.
	lastNumber int
}

// region is one kind of a heap's objects.
type region struct {
	// size is as of the end of the last period.
	size uint64
	// kept has what the batches have kept.
	kept pile
	// fresh has met no collection. tried has, and waits for another to confirm its level.
	fresh, tried batch
}

func newHeap(first Objects) *heap {
	h := &heap{last: first}
	h.buffers = region{size: first.Buffers, kept: pile{level: first.Buffers}}
	h.small = region{size: first.Small, kept: pile{level: first.Small}}
	return h
}

// addPeriod takes the most that the worker's pages have risen by in the period.
func (h *heap) addPeriod(owner Owner, pagesRose uint64) {
	number := h.lastNumber + 1
	if owner != nil {
		number, h.lastNumber = owner.Number(), owner.Number()
	}
	inBuffers := subtract(pagesRose, subtract(h.now.Room, h.last.Room))
	buffers := addition{claim: claim{owner: owner}, number: number, after: h.now.Buffers, allocated: inBuffers}
	small := addition{claim: claim{owner: owner}, number: number, after: h.now.Small, allocated: h.now.Small}
	buffers.pagesRose, small.pagesRose = inBuffers, subtract(pagesRose, subtract(h.now.Buffers, h.last.Buffers))
	h.buffers.add(buffers)
	h.small.add(small)
	h.last = h.now
}

func (r *region) add(a addition) {
	a.before, r.size = r.size, a.after
	a.whole = subtract(a.after, a.before)
	r.kept.fall(r.size)
	r.tried.level = min(r.tried.level, r.size)
	if a.fell() {
		a.takeForCollected(r.kept.level)
	}
	r.tried.busiest = max(r.tried.busiest, a.activity())
	if a.whole >= NoiseBytes || a.pagesRose >= NoiseBytes {
		r.fresh.add(a)
	} else {
		r.fresh.small += a.whole
	}
}

// garbage returns the most that the next collection is likely to free of earlier periods' objects.
func (h *heap) garbage() uint64 { return h.buffers.garbage() + h.small.garbage() }

func (r *region) garbage() uint64 { return subtract(r.size, max(r.kept.level, r.tried.level)) }

// collected records a full collection that began after the owner of this number had ended, and before the next did.
func (h *heap) collected(number int) {
	h.buffers.collectBuffers(number)
	h.small.collectSmall(number, h.last.Young)
}

// divideAt returns how many of the fresh additions a collection has met. It corrects the others.
func (r *region) divideAt(number int) (met int) {
	for i := range r.fresh.additions {
		if a := &r.fresh.additions[i]; a.number <= number {
			met++
		} else if a.number == number+1 {
			a.takeForCollected(r.kept.level)
		}
	}
	return met
}

func (r *region) collectBuffers(number int) {
	met := r.divideAt(number)
	level := r.size
	var later uint64
	for _, a := range r.fresh.additions[met:] {
		later += a.whole
		level = min(level, subtract(a.after, later))
	}
	next := r.fresh.takeFirst(met, max(level, r.kept.level))
	r.tried.level = min(r.tried.level, next.level)
	if keepers := r.tried.findBySize(r.kept.level); keepers != nil || r.isSpent() {
		r.tried.keepIn(&r.kept, keepers)
		next.freed = r.tried.additions
	} else {
		next = r.tried.joinedWith(next)
	}
	r.tried = next
}

// isSpent reports whether the tried batch has kept nothing, or has had its last try.
func (r *region) isSpent() bool {
	return r.tried.level < r.kept.level+NoiseBytes || r.tried.tries >= maxTries
}

// collectSmall trusts a level once two collections have left the same, with only light tests between them.
func (r *region) collectSmall(number int, young uint64) {
	met := r.divideAt(number)
	earlier, now := subtract(r.tried.level, r.kept.level), subtract(r.size, r.kept.level)
	hasFallen := r.tried.seen > r.tried.level+NoiseBytes
	switch {
	case r.isSpent():
		r.tried.keepIn(&r.kept, nil)
		r.tried = r.fresh.takeFirst(met, r.size)
	case hasFallen:
		r.tried = r.tried.joinedWith(r.fresh.takeFirst(met, r.size))
	case isSimilar(earlier, now) && r.tried.busiest < earlier/2:
		r.tried.keepIn(&r.kept, r.tried.findByElimination(r.kept.level))
		r.tried = r.fresh.takeFirst(met, r.size)
	default:
		r.tried.tries++
		return
	}
	r.tried.young, r.tried.busiest = young, 0
	for _, a := range r.fresh.additions {
		r.tried.busiest = max(r.tried.busiest, a.activity())
	}
}

func (h *heap) appendLeftovers(all []Leftover) []Leftover {
	// One collection proves a large amount in buffers, since reused pages cannot hide that.
	var proven []claim
	if r := &h.buffers; r.tried.level >= r.kept.level+LargeBytes || r.tried.tries > 0 {
		proven = r.tried.findBySize(r.kept.level)
	}
	all = h.buffers.appendLeftovers(all, proven, nil)
	return h.small.appendLeftovers(all, nil, h.small.tried.findByElimination(h.small.kept.level))
}

// appendLeftovers takes those of the tried batch that are proven to have kept memory, or else likely.
func (r *region) appendLeftovers(all []Leftover, proven, likely []claim) []Leftover {
	kept := r.kept.clone()
	if likely == nil {
		r.tried.keepIn(kept, proven)
	}
	from := len(all)
	all = kept.appendLeftovers(all, WorkerObjects, kept.level)
	for i := range all[from:] {
		all[from+i].Collected = true
	}
	add := func(c claim, contested bool) {
		if c.owner != nil {
			all = append(all, Leftover{Owner: c.owner, Bytes: c.whole, Place: WorkerObjects, Contested: contested})
		}
	}
	for _, c := range likely {
		add(c, false)
	}
	for _, a := range r.fresh.additions {
		isGuess := a.unsure && a.growth() < a.whole/2
		add(claim{a.owner, min(a.whole, subtract(r.size, r.kept.level))}, isGuess || a.isUntouched())
	}
	return all
}
