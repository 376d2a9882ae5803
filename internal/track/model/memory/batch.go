package memory

import (
	"cmp"
	"slices"
)

// maxAdditions bounds a batch. It takes the oldest for small ones.
const maxAdditions = 256

// addition is what one period has added to a [region].
type addition struct {
	claim
	// number is the owner's, or else that of the next owner.
	number int
	// before and after are the size of the region. allocated is the most that the period can have added to it.
	before, after, allocated uint64
	// pagesRose is the rise of the worker's pages that the other region does not explain.
	pagesRose uint64
	// unsure says that the claim's size is a guess.
	unsure bool
}

func (a *addition) growth() uint64 { return subtract(a.after, a.before) }

// activity returns about how much the period is seen to have allocated.
func (a *addition) activity() uint64 { return max(a.growth(), a.pagesRose) }

func (a *addition) fell() bool { return a.after+NoiseBytes <= a.before }

// isUntouched reports whether the period has only reserved the memory.
func (a *addition) isUntouched() bool { return a.whole >= a.allocated+LargeBytes }

// mayPassFor reports whether objects that seem to have been freed may be those that a later period seems to have added.
// If the region hardly grew in that period, it may have freed its own.
func (a *addition) mayPassFor(later addition) bool {
	return later.growth() < later.whole/2 && isSimilar(a.whole, later.whole)
}

// takeForCollected is for a period in which earlier objects were freed, though none below a level. It assumes that
// the period has freed none of its own.
func (a *addition) takeForCollected(level uint64) {
	assumed := max(min(a.allocated, a.after), a.growth())
	a.whole = min(assumed, subtract(a.after, level))
	a.unsure = !isSimilar(a.whole, assumed)
}

// batch is the periods between two collections.
type batch struct {
	// additions leaves out the periods that changed little. small is their sum.
	additions []addition
	small     uint64
	// level is the size of the survivors, with those of all earlier batches. seen is what it was at the collection,
	// and young is the part of it that may have been made since.
	level, seen, young uint64
	// busiest is the highest activity of any later period.
	busiest uint64
	// freed has the additions of the batch before.
	freed []addition
	// tries counts the collections that have failed to explain it.
	tries int
}

func (b *batch) add(a addition) {
	if len(b.additions) == maxAdditions {
		b.small += b.additions[0].whole
		b.additions = b.additions[1:]
	}
	b.additions = append(b.additions, a)
}

// takeFirst removes so many additions and the small ones, and returns them as a batch with a level.
func (b *batch) takeFirst(count int, level uint64) batch {
	first := batch{additions: slices.Clone(b.additions[:count]), small: b.small, level: level, seen: level}
	*b = batch{additions: slices.Clone(b.additions[count:])}
	return first
}

func (b *batch) joinedWith(next batch) batch {
	joined := *b
	joined.small += next.small
	joined.level, joined.seen = next.level, next.seen
	joined.tries++
	for _, a := range next.additions {
		joined.add(a)
	}
	return joined
}

// claims returns those that matter.
func (b *batch) claims() (claims []claim) {
	for _, a := range b.additions {
		if a.whole >= NoiseBytes {
			claims = append(claims, a.claim)
		}
	}
	return claims
}

// keepIn raises a pile to the batch's level. Without keepers, that is contested among all its additions.
func (b *batch) keepIn(p *pile, keepers []claim) {
	if bytes := subtract(b.level, p.level); keepers == nil && bytes >= NoiseBytes {
		claims := b.claims()
		for _, earlier := range b.freed {
			if slices.ContainsFunc(b.additions, earlier.mayPassFor) {
				claims = append(claims, earlier.claim)
			}
		}
		slices.SortStableFunc(claims, func(a, b claim) int { return cmp.Compare(a.whole, b.whole) })
		p.push(nil, bytes, claims)
		p.level = b.level
	}
	for _, c := range keepers {
		p.rise(min(p.level+c.whole, b.level), c.owner)
	}
	p.rise(b.level, nil)
}

// findBySize returns the additions that have survived above a level, or nil if that is open. A test's buffers tend to
// go whole or to stay whole, and few tests keep any. So it looks for one of the right size, and else tries all.
func (b *batch) findBySize(level uint64) []claim {
	bytes := subtract(b.level, level)
	var found []addition
	var sum uint64
	for _, a := range b.additions {
		if sum += a.whole; isSimilar(a.whole, bytes) {
			found = append(found, a)
		}
	}
	isUnsure := func(a addition) bool {
		mayBeEarlier := slices.ContainsFunc(b.freed, func(earlier addition) bool { return earlier.mayPassFor(a) })
		return a.whole >= NoiseBytes && (a.unsure || a.isUntouched() || mayBeEarlier)
	}
	switch {
	case bytes < NoiseBytes:
	case len(found) == 1 && b.small < bytes/2 && !isUnsure(found[0]):
		return []claim{found[0].claim}
	case bytes >= sum && b.small < sum/2 && !slices.ContainsFunc(b.additions, isUnsure):
		return b.claims()
	}
	return nil
}

// findByElimination returns the one addition that must have kept most of what has survived above a level, because all
// the others together are too small. It returns nil if there is none.
func (b *batch) findByElimination(level uint64) []claim {
	bytes, others := subtract(b.level, level), b.small+b.young
	var largest addition
	for _, a := range b.additions {
		others += min(a.whole, largest.whole)
		if a.whole > largest.whole {
			largest = a
		}
	}
	if least := min(largest.growth(), subtract(bytes, others)); least < max(bytes/2, NoiseBytes) {
		return nil
	}
	return []claim{{largest.owner, min(largest.whole, bytes-others)}}
}
