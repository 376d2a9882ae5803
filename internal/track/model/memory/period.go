package memory

import "github.com/brood/brood/internal/track/event"

// Periods divides a ledger's time into periods, such as tests, and tells what each has added to its Memory.
//
// The sum alone cannot tell that. A process that is left over from one test, and exits during the next, hides as much
// of that test's growth. So each space and each file has a floor, the least that it has held in the current period,
// and growth is counted from the sum of the floors. What lies above a floor when the period ends goes onto a [pile].
type Periods struct {
	// floors is the sum of the floors, and grew the most that Memory has been above it.
	floors, grew uint64
	// changed has the entries that have changed in this period. The floor of any other is what it counts.
	changed []*entry
	// The mapped shared memory has one floor, since a sample divides it among the spaces anew.
	mappedFloor uint64
	// hasPileChanged spares update the fields below, which in deeply nested groups would each miss the CPU's cache.
	hasPileChanged bool

	number int
	piles  map[*pile]bool
	// ended has the piles of the spaces that have ended in this period.
	ended []*pile
	// shared has the shared memory, and sharedFloor is the sum of its floors.
	shared      pile
	sharedFloor uint64
	worker      workerSpace
}

// entryPeriod is the part of an entry that [Periods] uses.
type entryPeriod struct {
	// position is 1 more than the entry's index in Periods.changed, or 0. The next two are valid unless it is 0.
	position int
	// lazy is what the space has given back with MADV_FREE in this period.
	floor, lazy uint64
	pile        *pile
}

// Grew returns the most that the current period has added to Memory at one time.
func (l *Ledger) Grew() uint64 {
	// A sample may have lowered the peak since.
	return min(l.Periods.grew, subtract(l.peak.Memory, l.Periods.floors))
}

// Added returns what the current period has added to Memory, and is still held.
func (l *Ledger) Added() uint64 { return subtract(l.now.Memory, l.Periods.floors) }

// EndPeriod gives what the current period has added to its owner, which may be nil, and begins the next period. The
// worker is the space that runs the tests, or nil if it is unknown.
func (l *Ledger) EndPeriod(owner Owner, worker *Space, at event.Time) {
	p := l.Periods
	l.UpdatePeaks(at)
	p.worker.addPeriod(owner)
	for _, e := range p.changed {
		if pile := p.pileOf(e); pile != p.worker.pile {
			pile.fall(e.period.floor)
			pile.rise(e.counted(), owner)
			pile.freeLazily(e.period.lazy, owner)
		}
		e.period = entryPeriod{pile: e.period.pile}
	}
	p.shared.fall(p.sharedFloor)
	p.shared.rise(l.now.Shared, owner)
	if worker != nil && worker.entryIn(l) != nil {
		p.worker.follow(p.pileOf(worker.entryIn(l)))
	}

	clear(p.changed)
	p.changed, p.ended = p.changed[:0], nil
	p.number++
	p.floors, p.grew = l.now.Memory, 0
	p.mappedFloor, p.sharedFloor = l.margins.mapped, l.now.Shared
}

func (p *Periods) pileOf(e *entry) *pile {
	if e.period.pile == nil {
		if p.piles == nil {
			p.piles = map[*pile]bool{}
		}
		e.period.pile = &pile{entry: e}
		p.piles[e.period.pile] = true
	}
	return e.period.pile
}

// update runs once a whole event has been applied.
func (p *Periods) update(l *Ledger, at event.Time) {
	if l.margins.mapped < p.mappedFloor {
		p.sharedFloor -= p.lowerFloor(&p.mappedFloor, l.margins.mapped)
	}
	if w := &p.worker; p.hasPileChanged {
		p.hasPileChanged = false
		if w.observe(at); w.isLive() && w.pile.entry.period.position > 0 {
			p.lowerFloor(&w.pile.entry.period.floor, w.floor)
		}
	}
	p.grew = max(p.grew, subtract(l.now.Memory, p.floors))
}

// lowerFloor returns by how much it has lowered the floor.
func (p *Periods) lowerFloor(floor *uint64, level uint64) uint64 {
	fall := subtract(*floor, level)
	*floor -= fall
	p.floors -= fall
	return fall
}

// willChange must come before any change of an entry.
func (p *Periods) willChange(e *entry) {
	p.hasPileChanged = p.hasPileChanged || e.period.pile != nil
	if e.period.position == 0 {
		p.changed = append(p.changed, e)
		e.period.position, e.period.floor = len(p.changed), e.counted()
	}
}

// transfer is for pages that a child counts from now on, in place of its parent. They are no growth unless they were
// the parent's. The child must count them already, and the parent still.
func (p *Periods) transfer(parent, child *entry, bytes uint64) {
	p.willChange(parent)
	old := subtract(parent.period.floor, subtract(parent.counted(), bytes))
	parent.period.floor -= old
	child.period.floor += old
}

// remove is for an entry that has changed, and counts nothing any more.
func (p *Periods) remove(e *entry) {
	last := len(p.changed) - 1
	p.changed[last].period.position = e.period.position
	p.changed[e.period.position-1] = p.changed[last]
	p.changed[last] = nil
	p.changed = p.changed[:last]
	if pile := e.period.pile; pile != nil {
		pile.entry = nil
		delete(p.piles, pile)
		p.ended = append(p.ended, pile)
	}
}

// changeFile follows the change of a ledger's part in a file.
func (p *Periods) changeFile(part *filePart, to uint64) {
	if part.period != p.number {
		part.period, part.floor = p.number, part.least
	}
	p.sharedFloor -= p.lowerFloor(&part.floor, to)
}
