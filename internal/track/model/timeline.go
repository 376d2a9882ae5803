package model

import (
	"cmp"
	"slices"

	"github.com/brood/brood/internal/classify/browser"
	"github.com/brood/brood/internal/track/event"
)

// Sample is what a job held at one moment.
type Sample struct {
	At        event.Time
	Processes int
	RSS       uint64
	Private   uint64
	Shared    uint64
	ByRole    [browser.Roles]uint64
	// ByLabel is the heaviest parts of what has no role, as the snapshot's Labels name them.
	ByLabel [LabelSlots]uint64
}

func (s *Sample) memory() uint64 { return s.Private + s.Shared }

const (
	maxBuckets = 511 // which gives at most 1,024 samples
	firstShift = 22  // about 4 ms
)

// timeline keeps a job of any length in a bounded number of buckets, by
// doubling their width. No peak is ever averaged away.
type timeline struct {
	shift   uint // a bucket is 1<<shift nanoseconds wide
	buckets []bucket
	// privatePeak need not be the highest of its bucket.
	privatePeak Sample
}

// A bucket has its state with the most memory, and its last, which holds until the next.
type bucket struct{ highest, last Sample }

// add returns the new sample, which is valid until the next call.
func (t *timeline) add(at event.Time, sums *Sums, h *history) *Sample {
	if len(t.buckets) == 0 {
		t.shift = firstShift
	}
	isFirst := len(t.buckets) == 0 || !t.together(t.buckets[len(t.buckets)-1].last.At, at)
	if isFirst {
		for len(t.buckets) >= maxBuckets {
			t.widen()
		}
		t.buckets = append(t.buckets, bucket{})
	}
	b := &t.buckets[len(t.buckets)-1]
	s := &b.last
	s.At, s.Processes, s.RSS, s.Private, s.Shared = at, h.processes, sums.RSS, sums.Private, sums.Shared
	s.ByRole, s.ByLabel = h.byRole, h.labels.now
	if isFirst || s.memory() > b.highest.memory() {
		b.highest = b.last
	}
	return s
}

// forgetLabel empties a slot in every sample, for another label to take it.
func (t *timeline) forgetLabel(slot int) {
	t.privatePeak.ByLabel[slot] = 0
	for i := range t.buckets {
		b := &t.buckets[i]
		b.highest.ByLabel[slot], b.last.ByLabel[slot] = 0, 0
	}
}

func (t *timeline) together(a, b event.Time) bool { return a>>t.shift == b>>t.shift }

func (t *timeline) widen() {
	t.shift++
	merged := t.buckets[:1]
	for _, b := range t.buckets[1:] {
		into := &merged[len(merged)-1]
		if !t.together(into.last.At, b.last.At) {
			merged = append(merged, b)
			continue
		}
		into.last = b.last
		if b.highest.memory() > into.highest.memory() {
			into.highest = b.highest
		}
	}
	t.buckets = merged
}

func (t *timeline) samples() []Sample {
	samples := make([]Sample, 0, 2*len(t.buckets))
	for _, b := range t.buckets {
		samples = append(samples, b.highest)
		if b.last != b.highest {
			samples = append(samples, b.last)
		}
	}
	if peak := t.privatePeak; peak.Private > 0 && !slices.Contains(samples, peak) {
		// Of the states of one instant, the one that lasts stays behind it.
		i, _ := slices.BinarySearchFunc(samples, peak.At, func(s Sample, at event.Time) int { return cmp.Compare(s.At, at) })
		samples = slices.Insert(samples, i, peak)
	}
	return samples
}
