package diff

import (
	"cmp"
	"slices"
)

// Change is one figure in the old reports and in the new one. Delta and Percent are nil
// unless both sides are known, and Percent is also nil for growth from zero.
type Change struct {
	// Old is the median of the baselines that have the figure. OldMin and OldMax are nil unless several do.
	Old     *uint64  `json:"old"`
	OldMin  *uint64  `json:"old_min,omitempty"`
	OldMax  *uint64  `json:"old_max,omitempty"`
	New     *uint64  `json:"new"`
	Delta   *int64   `json:"delta"`
	Percent *float64 `json:"percent"`
}

// newChange compares a figure with the median of the old ones that are known.
func newChange(olds []*uint64, now *uint64) Change {
	var known []uint64
	for _, old := range olds {
		if old != nil {
			known = append(known, *old)
		}
	}
	c := Change{New: now}
	n := len(known)
	if n == 0 {
		return c
	}
	c.Old = new(median(known))
	if n > 1 {
		c.OldMin, c.OldMax = &known[0], &known[n-1]
	}
	if now != nil {
		c.Delta = new(int64(*now) - int64(*c.Old))
		if *c.Old > 0 {
			c.Percent = new(100 * float64(*c.Delta) / float64(*c.Old))
		}
	}
	return c
}

// median sorts the figures, of which there must be some, and returns their median.
func median(figures []uint64) uint64 {
	slices.Sort(figures)
	n := len(figures)
	return (figures[(n-1)/2] + figures[n/2]) / 2
}

// size is how large a change is. If one side is unknown, it is the other side.
func (c Change) size() uint64 {
	if c.Delta != nil {
		return uint64(max(*c.Delta, -*c.Delta))
	}
	return *cmp.Or(c.Old, c.New, new(uint64))
}
