package memory

import "slices"

// Owner is what a period stands for, such as one try of a test. Its values must be comparable.
type Owner interface {
	// Number counts the owners of one ledger, in the order of their periods.
	Number() int
}

// NoiseBytes is what any runtime's heap gains or loses now and then.
const NoiseBytes = 4 << 20

const (
	// maxRivals and maxDepth bound the work of explaining one fall.
	maxRivals = 16
	maxDepth  = 64
)

// pile divides what one space holds among the periods that have added it, with the latest on top.
//
// Nothing shows whose pages a free takes. A pile assumes the latest, which is right for a test that frees what it
// took, and for a collection that frees everything. It is wrong if one test leaves 200 MiB of garbage, the next keeps
// 50 MiB, and the garbage is freed: 50 MiB of the first would remain. But a test's leftovers tend to go whole or to
// stay whole. So if a fall cuts into a layer, the sizes of the layers that it removed show whose the rest is. Where
// the sizes allow several answers, the rest is contested, and belongs to nobody.
type pile struct {
	// entry is nil once the space has ended, and for shared memory.
	entry *entry
	// level is the top of the layers. They may not reach down to 0.
	level  uint64
	layers []layer
	// lazy was freed lazily, and has not been taken from a layer yet.
	lazy uint64
}

// claim is the size that an owner's layer had at first. The owner is nil for the time between two owners.
type claim struct {
	owner Owner
	whole uint64
}

type layer struct {
	claim
	bytes uint64
	// rivals were removed, but some of bytes may be theirs.
	rivals []claim
	// settled says that it has outlasted the freeing of a later layer.
	settled bool
}

func distance(a, b uint64) uint64 { return max(a, b) - min(a, b) }

func isSimilar(a, b uint64) bool { return distance(a, b) <= max(NoiseBytes/2, max(a, b)/10) }

func (l *layer) isCut() bool { return l.whole-l.bytes >= NoiseBytes && !isSimilar(l.whole, l.bytes) }

// claims returns all who may own a part of the layer, unless they are too small to matter.
func (l *layer) claims() []claim {
	if l.whole < NoiseBytes || l.owner == nil && len(l.rivals) > 0 {
		return l.rivals
	}
	return append(slices.Clip(l.rivals), l.claim)
}

// contest makes its owner one of its rivals.
func (l *layer) contest() { l.rivals, l.owner = l.claims(), nil }

func latest(claims []claim) []claim { return slices.Clone(claims[max(len(claims)-maxRivals, 0):]) }

func (p *pile) clone() *pile {
	clone := *p
	clone.layers = slices.Clone(p.layers)
	return &clone
}

// top returns nil if there is no layer.
func (p *pile) top() *layer {
	if len(p.layers) == 0 {
		return nil
	}
	return &p.layers[len(p.layers)-1]
}

func (p *pile) push(owner Owner, bytes uint64, rivals []claim) {
	p.layers = append(p.layers, layer{claim: claim{owner, bytes}, bytes: bytes, rivals: latest(rivals)})
}

// rise gives an owner all that lies between the top and a level that is no lower.
func (p *pile) rise(level uint64, owner Owner) {
	bytes := subtract(level, p.level)
	p.level += bytes
	switch top := p.top(); {
	case bytes == 0, top == nil && owner == nil: // What lies below all owners needs no layer.
	case top != nil && owner != nil && top.owner == owner:
		top.bytes += bytes
		top.whole = top.bytes
	default:
		p.push(owner, bytes, nil)
	}
}

// fall removes all above a level.
func (p *pile) fall(level uint64) {
	if level >= p.level {
		return
	}
	removed := p.removeAbove(level)
	// A sliver does not show that the layers below it are its owner's.
	if top := p.top(); top != nil && top.isCut() && top.bytes < NoiseBytes {
		removed = append(top.claims(), removed...)
		*top = layer{claim: claim{nil, top.bytes}, bytes: top.bytes}
	}
	switch top := p.top(); {
	case top == nil || p.reassign(removed):
	case top.isCut():
		top.rivals = latest(slices.Concat(top.rivals, removed))
	case len(removed) > 0:
		for i := len(p.layers) - 1; i >= 0 && !p.layers[i].settled; i-- {
			p.layers[i].settled = true
		}
	}
}

// removeAbove returns the claims of the layers that it has removed whole, the oldest first.
func (p *pile) removeAbove(level uint64) (removed []claim) {
	rest := subtract(p.level, level)
	p.level -= rest
	for rest > 0 && p.top() != nil {
		top := p.top()
		taken := min(rest, top.bytes)
		top.bytes -= taken
		rest -= taken
		if top.bytes == 0 {
			removed = append(removed, top.claims()...)
			p.layers = slices.Delete(p.layers, len(p.layers)-1, len(p.layers))
		}
	}
	slices.Reverse(removed)
	return removed
}

// sumFrom adds up the layers from an index to the top.
func (p *pile) sumFrom(index int) (bytes uint64, claims []claim) {
	for _, l := range p.layers[index:] {
		bytes += l.bytes
		claims = append(claims, l.claims()...)
	}
	return bytes, claims
}

// reassign looks for a claim that is as large as the upper layers together, and so may be what is really left. It
// reports whether there is one.
func (p *pile) reassign(gone []claim) bool {
	top := p.top()
	isCut, candidates := top.isCut(), gone
	if isCut {
		candidates = slices.Concat(gone, top.claims())
	}
	var matches []claim
	from := len(p.layers)
	for _, c := range candidates {
		if i, found := p.findLayersOf(c.whole, isCut); found {
			matches, from = append(matches, c), min(from, i)
		}
	}
	if len(matches) == 0 {
		return false
	}
	bytes, displaced := p.sumFrom(from)
	p.layers = slices.Delete(p.layers, from, len(p.layers))
	if isCut && len(matches) == 1 {
		// The others get another chance if this layer is cut in its turn.
		others := slices.DeleteFunc(append(displaced, gone...), func(c claim) bool { return c == matches[0] })
		p.push(matches[0].owner, bytes, others)
		return true
	}
	for _, c := range matches {
		if !slices.Contains(displaced, c) {
			displaced = append(displaced, c)
		}
	}
	p.push(nil, bytes, displaced)
	return true
}

// findLayersOf returns the index from which the upper layers are about as large as size. They must not be settled,
// except for a top that was cut.
func (p *pile) findLayersOf(size uint64, isCut bool) (from int, found bool) {
	var sum, best uint64
	for i := len(p.layers) - 1; i >= max(len(p.layers)-maxDepth, 0); i-- {
		if p.layers[i].settled && (!isCut || i < len(p.layers)-1) {
			break
		}
		sum += p.layers[i].bytes
		if isSimilar(sum, size) && (!found || distance(sum, size) < distance(best, size)) {
			from, found, best = i, true, sum
		}
	}
	return from, found
}

// freeLazily is for pages that were given back with MADV_FREE. They stay in the pile until the kernel takes them, but
// are nobody's. The period's owner is taken to have freed its own first. It is unknown whose the others were.
func (p *pile) freeLazily(bytes uint64, owner Owner) {
	if top := p.top(); bytes > 0 && top != nil && top.owner == owner {
		own := min(bytes, top.bytes)
		top.bytes -= own
		top.whole = top.bytes
		p.push(nil, own, nil)
		bytes -= own
	}
	if p.lazy += bytes; p.lazy < NoiseBytes {
		return
	}
	for i := len(p.layers) - 1; i >= 0 && p.lazy > 0; i-- {
		l := &p.layers[i]
		if p.lazy > l.bytes/10 {
			l.contest()
		}
		p.lazy = subtract(p.lazy, l.bytes)
	}
	p.lazy = 0
}
