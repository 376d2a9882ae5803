package diff

import (
	"cmp"
	"slices"
	"strings"

	"github.com/brood/brood/internal/report"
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

// joinChanges compares a figure with the old ones of several shards together.
func joinChanges(shards []Change, now *uint64, join func(a, b uint64) uint64) Change {
	var olds, lows, highs []*uint64
	hasRange := false
	for _, c := range shards {
		olds, lows, highs = append(olds, c.Old), append(lows, cmp.Or(c.OldMin, c.Old)), append(highs, cmp.Or(c.OldMax, c.Old))
		hasRange = hasRange || c.OldMax != nil
	}
	joined := newChange([]*uint64{joinFigures(olds, join)}, now)
	if hasRange {
		joined.OldMin, joined.OldMax = joinFigures(lows, join), joinFigures(highs, join)
	}
	return joined
}

// joinFigures returns nil if there is no figure, or if any is unknown.
func joinFigures(figures []*uint64, join func(a, b uint64) uint64) *uint64 {
	if len(figures) == 0 || slices.Contains(figures, nil) {
		return nil
	}
	var joined uint64
	for _, figure := range figures {
		joined = join(joined, *figure)
	}
	return &joined
}

// isWithinNoise reports whether the new figure exceeds the highest old one by no more than the range of the old ones.
func (c Change) isWithinNoise() bool {
	return c.OldMax != nil && *c.New <= *c.OldMax+(*c.OldMax-*c.OldMin)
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

// Named is the change in one role, mark or program.
type Named struct {
	Name string `json:"name"`
	// Job is set if several jobs were compared. Shard is set for a figure that each shard has for itself.
	Job   string        `json:"job,omitempty"`
	Shard *report.Shard `json:"shard,omitempty"`
	// Only is "old" or "new" for a name that only that side has.
	Only string `json:"only,omitempty"`
	Change
}

// largestFirst orders a list of changes.
func largestFirst(a, b Named) int {
	return cmp.Or(cmp.Compare(b.size(), a.size()), cmp.Compare(a.Name, b.Name))
}

// where returns " (e2e, shard 2/4)", or as much of that as is needed to tell the name from another.
func (n Named) where() string {
	var parts []string
	if n.Job != "" {
		parts = append(parts, n.Job)
	}
	if n.Shard != nil {
		parts = append(parts, "shard "+n.Shard.String())
	}
	if parts == nil {
		return ""
	}
	return " (" + strings.Join(parts, ", ") + ")"
}
