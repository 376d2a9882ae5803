package digest

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/text"
)

// Breakdown divides the job's peak into parts. Its zero value has no entries.
type Breakdown struct {
	// named is the private memory of single processes or kinds, heaviest first. other is the rest of it.
	named         []part
	other, shared uint64
}

// part is an entry with its kind: a browser's role, or else a program's label.
type part struct {
	Entry
	kind string
}

// OtherProcesses is what views call the memory that has no name.
const OtherProcesses = "other processes"

// Parts returns all that has a name, heaviest first, and the size of what has none.
func (b Breakdown) Parts() (entries []Entry, unnamed uint64) {
	return b.entries(len(b.named)), b.other
}

// entries returns the first n of the named parts and the shared memory, heaviest first.
func (b Breakdown) entries(n int) (entries []Entry) {
	if b.shared > 0 {
		entries = append(entries, Entry{Bytes: &b.shared, What: "shared memory"})
	}
	for _, p := range b.named[:n] {
		entries = append(entries, p.Entry)
	}
	sortEntries(entries)
	return entries
}

// Fit returns at most n entries, heaviest first, where n is at least 2. They always add up to the peak,
// because those that do not fit are added to "other processes". That entry's detail names its main kinds.
func (b Breakdown) Fit(n int) Section {
	const namedKinds = 5
	room := n
	if b.shared > 0 {
		room--
	}
	if b.other > 0 || len(b.named) > room {
		room--
	}
	room = min(max(room, 0), len(b.named))
	entries := b.entries(room)
	var details []string
	for i, kind := range byKind(b.named[room:]) {
		b.other += *kind.Bytes
		if i < namedKinds {
			details = append(details, kind.What+" "+text.Bytes(*kind.Bytes))
		}
	}
	if b.other > 0 {
		entries = append(entries, Entry{Bytes: &b.other, What: OtherProcesses, Detail: strings.Join(details, ", ")})
	}
	sortEntries(entries)
	return Section{Entries: entries, Total: len(entries)}
}

// byKind adds up the parts of each kind, and returns the heaviest first.
func byKind(parts []part) []part {
	sizes := map[string]uint64{}
	for _, p := range parts {
		sizes[p.kind] += *p.Bytes
	}
	return kindsOf(sizes)
}

func kindsOf(sizes map[string]uint64) (kinds []part) {
	for _, name := range slices.Sorted(maps.Keys(sizes)) {
		kinds = append(kinds, part{Entry: Entry{Bytes: new(sizes[name]), What: name}, kind: name})
	}
	sortParts(kinds)
	return kinds
}

func sortParts(parts []part) {
	slices.SortStableFunc(parts, func(x, y part) int { return report.HeavierFirst(x.Bytes, y.Bytes) })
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
		for _, held := range b.AtMemoryPeak {
			if held.Process != nil {
				holders = append(holders, report.Holder{Process: *held.Process, PrivateBytes: held.PrivateBytes})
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
			p := b.index.Process(h.Process)
			whole.named = append(whole.named, part{Entry: b.holder(p, h), kind: cmp.Or(string(p.Role), p.Title())})
			whole.other -= h.PrivateBytes
		}
	}
	sortParts(whole.named)
	return whole
}

// holder names the mark in which a process peaked only if that mark was open at the job's peak.
func (b builder) holder(p *report.Process, h report.Holder) Entry {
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

// kinds divides the peak by role, and what has no role by program.
//
// The holders are exact, but the report lists only the heaviest, none that was folded, and none at all once an audit
// has corrected the peak. The timeline has every process's role, but only the main programs. So whichever leaves
// less unnamed is taken.
func (b builder) kinds(holders Breakdown) Breakdown {
	whole := Breakdown{named: byKind(holders.named), other: holders.other, shared: holders.shared}
	peak, _ := b.Headline()
	sample := b.sampleAtPeak()
	if sample == nil || b.HasMemory() && len(b.AtMemoryPeak) == 0 {
		return whole
	}
	sizes := map[string]uint64{}
	for _, byName := range []map[string]uint64{sample.ByRole, sample.ByLabel} {
		for name, size := range byName {
			sizes[name] += size
		}
	}
	sizes[noRole] -= sample.ByRole[noRole]
	sampled := Breakdown{other: *peak - whole.shared, shared: whole.shared}
	for _, kind := range kindsOf(sizes) {
		*kind.Bytes = min(*kind.Bytes, sampled.other)
		if *kind.Bytes > 0 {
			sampled.named = append(sampled.named, kind)
			sampled.other -= *kind.Bytes
		}
	}
	if len(whole.named) > 0 && whole.other <= sampled.other+*peak/50 {
		return whole
	}
	return sampled
}

// noRole is the timeline's name for the processes that have no role.
const noRole = "other"

// sampleAtPeak returns the sample that is nearest to the peak in time, among those within 2% of it, or nil.
func (b builder) sampleAtPeak() (nearest *report.Sample) {
	peak, at := b.Headline()
	if peak == nil || at == nil {
		return nil
	}
	distance := func(s *report.Sample) report.Millis { return max(s.At-*at, *at-s.At) }
	for i := range b.Timeline {
		s := &b.Timeline[i]
		size := s.PrivateBytes
		if b.HasMemory() && s.SharedBytes != nil {
			size += *s.SharedBytes
		}
		if max(size, *peak)-min(size, *peak) <= *peak/50 && (nearest == nil || distance(s) < distance(nearest)) {
			nearest = s
		}
	}
	return nearest
}
