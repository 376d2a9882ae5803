package report

import (
	"cmp"
	"slices"
)

// Heaviest returns up to n of the processes that match, by their private peak,
// and how many match in all. Those with an unknown peak come last.
func (r *Report) Heaviest(n int, match func(*Process) bool) (top []*Process, matches int) {
	for i := range r.Processes {
		p := &r.Processes[i]
		if !match(p) {
			continue
		}
		matches++
		at := len(top)
		for at > 0 && HeavierFirst(p.PeakPrivateBytes, top[at-1].PeakPrivateBytes) < 0 {
			at--
		}
		if at < n {
			top = slices.Insert(top[:min(len(top), n-1)], at, p)
		}
	}
	return top, matches
}

// HeavierFirst orders sizes from the largest down, and then the unknown.
func HeavierFirst(a, b *uint64) int {
	switch {
	case a != nil && b != nil:
		return cmp.Compare(*b, *a)
	case a != nil:
		return -1
	case b != nil:
		return 1
	}
	return 0
}

// HeaviestMarks returns a copy of the marks, by their private peak.
func (r *Report) HeaviestMarks() []Mark {
	return slices.SortedStableFunc(slices.Values(r.Marks), func(a, b Mark) int {
		return HeavierFirst(a.PeakPrivateBytes, b.PeakPrivateBytes)
	})
}

// sameMoment is how far apart two peaks may lie and still be one.
const sameMoment Millis = 50

// MarkAtPeak returns the mark that best explains the job's peak, or nil. If
// several marks each held most of the peak, they are nested, and it returns the
// innermost. Otherwise it returns the heaviest mark that was open at the peak.
func (r *Report) MarkAtPeak() *Mark {
	at, peak := r.Totals.PeakAt, r.Totals.PeakPrivateBytes
	if at == nil || peak == nil {
		return nil
	}
	var heaviest, innermost *Mark
	for i := range r.Marks {
		m := &r.Marks[i]
		if *at < m.Started || *at > m.Ended || m.PeakPrivateBytes == nil {
			continue
		}
		if heaviest == nil || *m.PeakPrivateBytes >= *heaviest.PeakPrivateBytes {
			heaviest = m
		}
		heldMost := *m.PeakPrivateBytes > *peak/2 && m.PeakAt != nil && max(*m.PeakAt-*at, *at-*m.PeakAt) <= sameMoment
		if heldMost && (innermost == nil || m.Started > innermost.Started) {
			innermost = m
		}
	}
	return cmp.Or(innermost, heaviest)
}

// RolesAtPeak splits the private peak by role. It is nil unless the timeline
// has a sample within 2% of the peak.
func (r *Report) RolesAtPeak() map[string]uint64 {
	peak := r.Totals.PeakPrivateBytes
	if peak == nil || len(r.Timeline) == 0 {
		return nil
	}
	highest := slices.MaxFunc(r.Timeline, func(a, b Sample) int { return cmp.Compare(a.PrivateBytes, b.PrivateBytes) })
	if highest.PrivateBytes < *peak-*peak/50 {
		return nil
	}
	return highest.ByRole
}
