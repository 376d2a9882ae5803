package cpu

import (
	"time"

	"github.com/brood/brood/internal/track/event"
)

// Sample has averages from one moment until the next sample, in CPUs.
type Sample struct {
	At            event.Time
	Used, Waiting float64
}

const (
	maxSamples = 512
	// minSampleLength is many ticks, since the time of a running thread can be a tick behind.
	minSampleLength = 64 * time.Millisecond
)

// Timeline covers any length of time with a bounded number of slices, by doubling their length when they run out.
type Timeline struct {
	slices    []Slice
	doublings uint
}

// Add appends a slice, which must begin where the last one ended.
func (t *Timeline) Add(s Slice) {
	t.slices = t.appendOrMerge(t.slices, s)
	for len(t.slices) > maxSamples {
		t.doublings++
		merged := t.slices[:0]
		for _, s := range t.slices {
			merged = t.appendOrMerge(merged, s)
		}
		t.slices = merged
	}
}

func (t *Timeline) appendOrMerge(slices []Slice, s Slice) []Slice {
	if n := len(slices); n > 0 && slices[n-1].Length() < minSampleLength<<t.doublings {
		slices[n-1].Merge(s)
		return slices
	}
	return append(slices, s)
}

// Samples returns the timeline between two moments, outside of which nothing has run. The job has had so many CPUs.
func (t *Timeline) Samples(start, end event.Time, cpus int) []Sample {
	var slices []Slice
	for _, s := range t.slices {
		s.From, s.To = min(max(s.From, start), end), min(max(s.To, start), end)
		if n := len(slices); n > 0 && min(s.Length(), slices[n-1].Length()) < minSampleLength {
			slices[n-1].Merge(s)
		} else {
			slices = append(slices, s)
		}
	}
	moveLateTimeBack(slices, cpus)
	samples := make([]Sample, len(slices))
	for i, s := range slices {
		samples[i] = Sample{At: s.From, Used: s.rate(s.Run), Waiting: s.rate(s.Wait)}
	}
	return samples
}

// moveLateTimeBack takes what a slice has no room for to those just before it. The teardown of a process is reported
// only when it is over.
func moveLateTimeBack(slices []Slice, cpus int) {
	const reach = 8
	room := func(s Slice) time.Duration { return s.Length()*time.Duration(cpus) - s.Run }
	for i := range slices {
		for earlier := i - 1; earlier >= max(i-reach, 0) && room(slices[i]) < 0; earlier-- {
			moved := max(min(-room(slices[i]), room(slices[earlier])), 0)
			slices[earlier].Run += moved
			slices[i].Run -= moved
		}
	}
}
