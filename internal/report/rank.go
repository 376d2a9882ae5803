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

// HeavierFirst is a comparison for sorting: the largest size comes first, and nil comes last.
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

// SortedBySize returns a copy of a list in the order of [HeavierFirst]. Equal sizes keep their order.
func SortedBySize[T any](list []T, size func(T) *uint64) []T {
	return slices.SortedStableFunc(slices.Values(list), func(a, b T) int { return HeavierFirst(size(a), size(b)) })
}

// HeaviestBrowsers returns a copy of the browsers, with the highest peak first.
func (r *Report) HeaviestBrowsers() []Browser { return byHeadline(r.Browsers, Browser.Headline) }

func byHeadline[T any](list []T, headline func(T) (*uint64, *Millis)) []T {
	return SortedBySize(list, func(item T) *uint64 {
		peak, _ := headline(item)
		return peak
	})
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
