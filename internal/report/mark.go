package report

import (
	"cmp"
	"slices"
)

// Mark is what happened under one name, such as a test's. A name that was given
// several times adds up its counts, and keeps the highest of each other figure.
type Mark struct {
	Name string `json:"name"`
	// Kind is TestMark, StepMark and so on. It is empty if it is unknown.
	Kind             string  `json:"kind,omitempty"`
	Processes        int     `json:"processes"`
	PeakPrivateBytes *uint64 `json:"peak_private_bytes"`
	Leaked           int     `json:"leaked"`
	PeakAt           *Millis `json:"peak_at_ms"`
	MemoryPeak
	Growth
	// Started is when the name was first given, and Ended when it last applied.
	Started Millis `json:"started_ms"`
	Ended   Millis `json:"ended_ms"`
	// Spans is in the order of their starts, and never empty.
	Spans []Span `json:"spans,omitempty"`
}

// Span is one use of a mark's name, such as one try of a test.
type Span struct {
	Started         Millis  `json:"started_ms"`
	Ended           Millis  `json:"ended_ms"`
	PeakMemoryBytes *uint64 `json:"peak_memory_bytes"`
	Growth
}

// Growth compares the memory under a mark with what it was at the mark's start.
// That leaves out what earlier tests have kept.
type Growth struct {
	// GrewBytes is the peak minus the start, and KeptBytes is the end minus the start.
	GrewBytes *uint64 `json:"grew_bytes"`
	KeptBytes *int64  `json:"kept_bytes"`
}

// OpenAt reports whether the mark applied at a moment, and since when.
func (m Mark) OpenAt(at Millis) (since Millis, isOpen bool) {
	for _, s := range m.Spans {
		if s.Started <= at && at <= s.Ended {
			since, isOpen = s.Started, true
		}
	}
	return since, isOpen
}

// OpenMarks names the marks that still apply in an open job, the oldest first.
func (r *Report) OpenMarks() []string {
	if !r.Job.Open {
		return []string{}
	}
	return r.MarksAt(r.Job.Duration)
}

// MarksAt names the marks that applied at a moment, the oldest first.
func (r *Report) MarksAt(at Millis) []string {
	names := []string{}
	starts := map[string]Millis{}
	for _, m := range r.Marks {
		if since, isOpen := m.OpenAt(at); isOpen {
			names = append(names, m.Name)
			starts[m.Name] = since
		}
	}
	slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(starts[a], starts[b]) })
	return names
}

// MarkDoubts has a clause for each reason why the figures of the marks prove nothing, apart from those that bear on
// the whole job.
func (r *Report) MarkDoubts() []string { return nil }

// HasGrowth reports whether the growth of any mark is known.
func (r *Report) HasGrowth() bool {
	return slices.ContainsFunc(r.Marks, func(m Mark) bool { return m.GrewBytes != nil })
}

// RankedMarks returns a copy of the marks, by their growth and then by their headline.
func (r *Report) RankedMarks() []Mark {
	return SortedBySize(byHeadline(r.Marks, Mark.Headline), func(m Mark) *uint64 { return m.GrewBytes })
}

// MarksThatKept returns the marks that kept at least minBytes, with the one that kept the most first.
func (r *Report) MarksThatKept(minBytes int64) []Mark {
	keptLess := func(m Mark) bool { return m.KeptBytes == nil || *m.KeptBytes < minBytes }
	marks := slices.DeleteFunc(slices.Clone(r.Marks), keptLess)
	slices.SortStableFunc(marks, func(a, b Mark) int { return cmp.Compare(*b.KeptBytes, *a.KeptBytes) })
	return marks
}

// sameMoment is how far apart two peaks may be, and still count as the same peak.
const sameMoment Millis = 50

// MarkAtPeak returns the mark that best explains the job's private peak, or nil.
func (r *Report) MarkAtPeak() *Mark {
	privatePeak := func(m Mark) (*uint64, *Millis) { return m.PeakPrivateBytes, m.PeakAt }
	return r.markBehind(r.Totals.PeakPrivateBytes, r.Totals.PeakAt, privatePeak)
}

// MarkAtHeadline returns the mark that best explains the job's headline, or nil.
func (r *Report) MarkAtHeadline() *Mark {
	peak, at := r.Headline()
	return r.markBehind(peak, at, Mark.Headline)
}

// markBehind returns the mark that best explains a peak. Marks that each held over half of it
// must be nested, so it returns the innermost of those. If there is none, it returns the
// heaviest mark that was open at the peak.
func (r *Report) markBehind(peak *uint64, at *Millis, peakOf func(Mark) (*uint64, *Millis)) *Mark {
	if at == nil || peak == nil {
		return nil
	}
	var heaviest, innermost *Mark
	var most uint64
	var latest Millis
	for i := range r.Marks {
		m := &r.Marks[i]
		own, ownAt := peakOf(*m)
		since, isOpen := m.OpenAt(*at)
		if !isOpen || own == nil {
			continue
		}
		if *own >= most {
			heaviest, most = m, *own
		}
		heldMost := *own > *peak/2 && ownAt != nil && max(*ownAt-*at, *at-*ownAt) <= sameMoment
		if heldMost && (innermost == nil || since > latest) {
			innermost, latest = m, since
		}
	}
	return cmp.Or(innermost, heaviest)
}
