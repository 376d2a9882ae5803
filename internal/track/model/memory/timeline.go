package memory

import (
	"cmp"
	"slices"

	"github.com/brood/brood/internal/classify/browser"
	"github.com/brood/brood/internal/track/event"
)

// Sample is what a group held at one moment.
type Sample struct {
	At        event.Time
	Processes int
	RSS       uint64
	Private   uint64
	Shared    uint64
	// ByRole divides Private by the role that each process has in a browser.
	ByRole [browser.Roles]uint64
	// ByLabel has the largest parts of the memory that has no role. [History.Labels] names them.
	ByLabel [LabelSlots]uint64
}

func (s *Sample) memory() uint64 { return s.Private + s.Shared }

const (
	// maxBuckets gives at most 1,024 samples: two for each bucket, and the private peak.
	maxBuckets = 511
	// firstShift makes the first buckets about 4 ms wide.
	firstShift = 22
)

// timeline covers any length of time with a bounded number of buckets, by doubling
// their width when they run out. It keeps real samples, so no peak is averaged away.
type timeline struct {
	// doublings is how often the width of the buckets has doubled.
	doublings uint
	buckets   []bucket
	// privatePeak is kept apart, because a bucket ranks its samples by private plus shared memory.
	privatePeak Sample
}

// bucket has the sample with the most memory in its interval, and the last one, which holds until the next bucket.
type bucket struct{ highest, last Sample }

// bucketAt returns the bucket for a new sample, and adds an empty one if the last does not cover that time.
func (t *timeline) bucketAt(at event.Time) (b *bucket, isNew bool) {
	if n := len(t.buckets); n > 0 && t.inSameBucket(t.buckets[n-1].last.At, at) {
		return &t.buckets[n-1], false
	}
	for len(t.buckets) >= maxBuckets {
		t.doubleWidth()
	}
	t.buckets = append(t.buckets, bucket{})
	return &t.buckets[len(t.buckets)-1], true
}

func (t *timeline) inSameBucket(a, b event.Time) bool {
	shift := firstShift + t.doublings
	return a>>shift == b>>shift
}

func (t *timeline) doubleWidth() {
	t.doublings++
	merged := t.buckets[:1]
	for _, b := range t.buckets[1:] {
		previous := &merged[len(merged)-1]
		if !t.inSameBucket(previous.last.At, b.last.At) {
			merged = append(merged, b)
			continue
		}
		previous.last = b.last
		if b.highest.memory() > previous.highest.memory() {
			previous.highest = b.highest
		}
	}
	t.buckets = merged
}

// clearLabel zeroes one slot in every sample, so that another label can use it.
func (t *timeline) clearLabel(slot int) {
	t.privatePeak.ByLabel[slot] = 0
	for i := range t.buckets {
		t.buckets[i].highest.ByLabel[slot] = 0
		t.buckets[i].last.ByLabel[slot] = 0
	}
}

// limit scales down the private memory of the samples that are above the corrected peaks.
func (t *timeline) limit(private, memory uint64) {
	limit := func(s *Sample) {
		most := min(private, subtract(memory, s.Shared))
		if s.Private <= most {
			return
		}
		factor := float64(most) / float64(s.Private)
		s.Private = 0
		for role, bytes := range s.ByRole {
			s.ByRole[role] = uint64(float64(bytes) * factor)
			s.Private += s.ByRole[role]
		}
		for slot, bytes := range s.ByLabel {
			s.ByLabel[slot] = uint64(float64(bytes) * factor)
		}
	}
	limit(&t.privatePeak)
	for i := range t.buckets {
		limit(&t.buckets[i].highest)
		limit(&t.buckets[i].last)
	}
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
		// The peak goes before other samples of the same time, since the last of those holds afterwards.
		byTime := func(s Sample, at event.Time) int { return cmp.Compare(s.At, at) }
		i, _ := slices.BinarySearchFunc(samples, peak.At, byTime)
		samples = slices.Insert(samples, i, peak)
	}
	return samples
}
