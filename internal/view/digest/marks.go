package digest

import (
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/text"
)

// minKeptBytes leaves out what any runtime's heap gains now and then, and cannot give back.
const minKeptBytes = 8 << 20

// KeptMostHeading returns the heading of a table of d.KeptMost.
func (d *Digest) KeptMostHeading() string {
	return Capitalise(d.KeptMost.Noun.Many) + " that kept the most"
}

// UnknownKept counts the tests that grew by enough to be listed, and may have kept that. It is empty if there are none,
// or if the job was interrupted. It holds no text from the report.
func UnknownKept(r *report.Report) string {
	count := 0
	for i := range r.Marks {
		m := &r.Marks[i]
		if m.KeptBytes == nil && m.GrewBytes != nil && *m.GrewBytes >= minKeptBytes && m.Kind == report.TestMark {
			count++
		}
	}
	if count == 0 || r.Job.Interrupted() {
		return ""
	}
	return "what " + text.Count(count, "test", "tests") + " kept is unknown"
}

// MarksHeading returns the heading of a table of d.Marks.
func (d *Digest) MarksHeading(r *report.Report) string {
	if r.HasGrowth() {
		return Capitalise(d.Marks.Noun.Many) + " that grew the most"
	}
	return "Heaviest " + d.Marks.Noun.Many
}

func (b builder) marks(ranked []*report.Mark, describe func(*report.Mark) Entry) Section {
	section := list(ranked, b.limit, describe)
	var kinds []string
	for _, m := range ranked[:len(section.Entries)] {
		kinds = append(kinds, m.Kind)
	}
	section.Noun = report.NounFor(kinds...)
	return section
}

func (b builder) mark(m *report.Mark) Entry {
	peak, _ := m.Headline()
	entry := Entry{Bytes: peak, Split: splitPeaks(m.PeakPrivateBytes, m.MemoryPeak), What: m.Name}
	var details []string
	if b.hasGrowth {
		entry.Bytes = m.GrewBytes
		details = append(details, "peak "+text.MaybeBytes(peak))
		if len(m.Spans) > 1 {
			details = append(details, text.Count(len(m.Spans), "span", "spans"))
		}
	}
	if m.Processes > 0 || !b.hasGrowth {
		details = append(details, "started "+text.Processes(m.Processes))
	}
	if m.Leaked > 0 {
		details = append(details, text.Number(m.Leaked)+" leaked")
	}
	entry.Detail = joinPhrases(details...)
	return entry
}

func keptByMark(m *report.Mark) Entry {
	entry := Entry{Bytes: new(uint64(*m.KeptBytes)), What: m.Name}
	if m.KeptMayBeGarbage {
		entry.Detail = "or garbage that no collection reached"
	}
	return entry
}
