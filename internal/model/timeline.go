package model

import (
	"github.com/brood/brood/internal/browser"
	"github.com/brood/brood/internal/event"
)

// Sample is what a job held at one moment.
type Sample struct {
	At        event.Time
	Processes int
	RSS       uint64
	Private   uint64
	Shared    uint64
	ByRole    [browser.Roles]uint64
}

const (
	maxBuckets = 512
	firstShift = 22 // about 4 ms
)

// timeline keeps a job of any length in a bounded number of buckets, by
// doubling their width. No peak is ever averaged away.
type timeline struct {
	shift   uint // a bucket is 1<<shift nanoseconds wide
	buckets []bucket
}

// A bucket has its highest state, and its last, which holds until the next.
type bucket struct{ highest, last Sample }

func (t *timeline) add(at event.Time, processes int, sums Sums, byRole *[browser.Roles]uint64) {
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
	b.last = Sample{At: at, Processes: processes, RSS: sums.RSS, Private: sums.Private, ByRole: *byRole}
	if isFirst || sums.Private > b.highest.Private {
		b.highest = b.last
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
		if b.highest.Private > into.highest.Private {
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
	return samples
}
