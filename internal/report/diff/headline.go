package diff

import (
	"fmt"
	"slices"

	"github.com/brood/brood/internal/text"
)

// Headline says in a sentence how the peak changed: of several, the one that rose most. If a report is lacking, it
// says that first. It is not escaped.
func (d *Diff) Headline() string {
	p := d.mainPair()
	if p == nil {
		return "nothing was compared"
	}
	subject, change := p.peak()
	if label := d.label(p); label != "" {
		subject += " of " + label
	}
	if why := d.unread(); why != "" {
		subject = why + "; without it, " + subject
	}
	return change.sentence(subject, text.Bytes)
}

// mainPair returns the pair whose peak rose most, or nil if none has a baseline.
func (d *Diff) mainPair() (main *Pair) {
	var most *int64
	for _, p := range d.pairs {
		_, change := p.peak()
		if p.Baselines > 0 && (main == nil || change.Delta != nil && (most == nil || *change.Delta > *most)) {
			main, most = p, change.Delta
		}
	}
	return main
}

// Basis explains the old figures, if they come from several runs.
func (d *Diff) Basis() string {
	var counts []int
	for _, p := range d.pairs {
		if p.Baselines > 0 {
			counts = append(counts, p.Baselines)
		}
	}
	switch {
	case counts == nil || slices.Max(counts) == 1:
		return ""
	case len(d.pairs) == 1:
		return fmt.Sprintf("Old is the median of %d reports", counts[0])
	case slices.Min(counts) == slices.Max(counts):
		return fmt.Sprintf("Old is the median of %d runs", counts[0])
	}
	return fmt.Sprintf("Old is the median of %d to %d runs", slices.Min(counts), slices.Max(counts))
}
