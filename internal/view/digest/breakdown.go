package digest

import (
	"cmp"
	"slices"

	"github.com/brood/brood/internal/report"
)

// Breakdown divides the job's peak into parts. Its zero value has no entries.
type Breakdown struct {
	// named is the private memory of single processes or roles, heaviest first. other is the rest of it.
	named         []Entry
	other, shared uint64
}

// Fit returns at most n entries, heaviest first, where n is at least 2. They always
// add up to the peak, because those that do not fit are added to "other processes".
func (b Breakdown) Fit(n int) Section {
	var entries []Entry
	if b.shared > 0 {
		entries = append(entries, Entry{Bytes: &b.shared, What: "shared memory"})
	}
	room := n - len(entries)
	if b.other > 0 || len(b.named) > room {
		room--
	}
	room = min(max(room, 0), len(b.named))
	entries = append(entries, b.named[:room]...)
	for _, e := range b.named[room:] {
		b.other += *e.Bytes
	}
	if b.other > 0 {
		entries = append(entries, Entry{Bytes: &b.other, What: "other processes"})
	}
	sortEntries(entries)
	return Section{Entries: entries, Total: len(entries)}
}

func sortEntries(entries []Entry) {
	slices.SortStableFunc(entries, func(x, y Entry) int { return report.HeavierFirst(x.Bytes, y.Bytes) })
}

// holders divides the peak by process.
func (b builder) holders() Breakdown {
	peak, _ := b.Headline()
	holders := b.AtPeak
	var shared uint64
	if b.HasMemory() {
		holders = nil
		for _, part := range b.AtMemoryPeak {
			if part.Process != nil {
				holders = append(holders, report.Holder{Process: *part.Process, PrivateBytes: part.PrivateBytes})
			}
		}
		if split := SplitPeak(b.Report); !split.Peaks {
			shared = *split.Shared
		}
	}
	if peak == nil || len(holders) == 0 && shared == 0 {
		return Breakdown{}
	}
	whole := Breakdown{other: *peak - shared, shared: shared}
	for _, h := range holders {
		// An edited report may list more than its peak.
		h.PrivateBytes = min(h.PrivateBytes, whole.other)
		if h.PrivateBytes > 0 {
			whole.named = append(whole.named, b.holder(h))
			whole.other -= h.PrivateBytes
		}
	}
	sortEntries(whole.named)
	return whole
}

// holder names the mark in which a process peaked only if that mark was open at the job's peak.
func (b builder) holder(h report.Holder) Entry {
	p := b.index.Process(h.Process)
	_, at := b.Headline()
	isOpenPeakMark := func(mark report.Mark) bool {
		if mark.Name != *p.PeakMark {
			return false
		}
		_, isOpen := mark.OpenAt(*at)
		return isOpen
	}
	if at != nil && p.PeakMark != nil && slices.ContainsFunc(b.Marks, isOpenPeakMark) {
		return processEntry(p, &h.PrivateBytes, p.PeakedIn())
	}
	return processEntry(p, &h.PrivateBytes)
}

// kinds groups the holders by role, and those without a role by program. If shared memory
// is unknown, it divides the private peak by the roles in the timeline.
func (b builder) kinds(holders Breakdown) Breakdown {
	var whole Breakdown
	sizes := map[string]uint64{}
	if b.HasMemory() {
		whole.other, whole.shared = holders.other, holders.shared
		for _, e := range holders.named {
			p := b.index.Process(e.Process)
			sizes[cmp.Or(string(p.Role), p.Title())] += *e.Bytes
		}
	} else {
		for role, size := range b.RolesAtPeak() {
			if role == "other" {
				whole.other = size
			} else if size > 0 {
				sizes[role] = size
			}
		}
	}
	for name, size := range sizes {
		whole.named = append(whole.named, Entry{Bytes: &size, What: name})
	}
	slices.SortFunc(whole.named, func(x, y Entry) int { return cmp.Compare(x.What, y.What) })
	sortEntries(whole.named)
	return whole
}
