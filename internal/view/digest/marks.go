package digest

import (
	"fmt"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/text"
)

// leastKept leaves out what any runtime's heap gains now and then.
const leastKept = 4 << 20

// KeepersHeading stands above a table of a digest's Keepers.
const KeepersHeading = "Marks that kept the most"

// MarksHeading stands above a table of a digest's Marks.
func MarksHeading(r *report.Report) string {
	if r.HasGrowth() {
		return "Marks that grew the most"
	}
	return "Heaviest marks"
}

// MarksTitle is the short heading of a digest's Marks.
func MarksTitle(r *report.Report) string {
	if r.HasGrowth() {
		return "Grew most"
	}
	return "Marks"
}

func (b builder) mark(m report.Mark) Entry {
	peak, _ := m.Headline()
	entry := Entry{Bytes: peak, Split: b.peaks(m.PeakPrivateBytes, m.MemoryPeak), What: markName(m), Detail: "started " + Processes(m.Processes)}
	if b.hasGrowth {
		var uses string
		if len(m.Spans) > 1 {
			uses = text.Count(len(m.Spans), "span", "spans")
		}
		if entry.Bytes = m.GrewBytes; m.Processes == 0 {
			entry.Detail = ""
		}
		entry.Detail = joinPhrases("peak "+text.MaybeBytes(peak), uses, entry.Detail)
	}
	if m.Leaked > 0 {
		entry.Detail += ", " + text.Count(m.Leaked, "leaked", "leaked")
	}
	return entry
}

func keeper(m report.Mark) Entry { return Entry{Bytes: new(uint64(*m.KeptBytes)), What: markName(m)} }

func markName(m report.Mark) string { return report.Shorten(m.Name, 300) }

// Workers returns "3 workers of 610 MiB each; 5 fit in 4.00 GiB", or nothing. It holds no text from the report.
func Workers(r *report.Report) string {
	w := r.Workers
	if w == nil {
		return ""
	}
	words := text.Count(w.Count, "worker", "workers") + " of " + text.Bytes(w.EachBytes) + " each"
	if w.Fit == nil || r.Host.RoomBytes == nil {
		return words
	}
	fit := text.Count(*w.Fit, "fits", "fit")
	if *w.Fit == 0 {
		fit = "none fits"
	}
	return fmt.Sprintf("%s; %s in %s", words, fit, text.Bytes(*r.Host.RoomBytes))
}
