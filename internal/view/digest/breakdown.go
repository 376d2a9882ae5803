package digest

import (
	"cmp"
	"slices"

	"github.com/brood/brood/internal/report"
)

// Breakdown divides the job's headline. Its zero value has no entries.
type Breakdown struct {
	// named is private memory, heaviest first. other is the private memory that has no name.
	named         []Entry
	other, shared uint64
}

// Fit returns at most n entries, heaviest first, where n is at least 2. They
// add up to the whole, because those that have no room join "other processes".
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

// holders divides the headline by process.
func (b builder) holders() Breakdown {
	peak, _ := b.Headline()
	holders, shared := b.AtPeak, uint64(0)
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
		if h.PrivateBytes = min(h.PrivateBytes, whole.other); h.PrivateBytes > 0 {
			whole.named = append(whole.named, b.holder(h))
			whole.other -= h.PrivateBytes
		}
	}
	sortEntries(whole.named)
	return whole
}

func (b builder) holder(h report.Holder) Entry {
	p := b.index.Process(h.Process)
	// A process that peaked under another mark says nothing of this moment.
	_, at := b.Headline()
	if at == nil || p.PeakMark == nil || !slices.ContainsFunc(b.Marks, func(mark report.Mark) bool {
		if mark.Name != *p.PeakMark {
			return false
		}
		_, isOpen := mark.OpenAt(*at)
		return isOpen
	}) {
		return processEntry(p, &h.PrivateBytes)
	}
	return processEntry(p, &h.PrivateBytes, p.PeakedIn())
}

// kinds groups the holders by role, and those without one by program. An older
// report has its roles from the timeline.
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
		whole.named = append(whole.named, Entry{Bytes: &size, What: report.Shorten(name, 48)})
	}
	slices.SortFunc(whole.named, func(x, y Entry) int { return cmp.Compare(x.What, y.What) })
	sortEntries(whole.named)
	return whole
}
