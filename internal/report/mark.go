package report

import (
	"cmp"
	"slices"
)

// Mark is what happened under one name, such as a test's. A name that was given
// several times adds up its counts and its times, and keeps the highest of each other figure.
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
	// Duration is the wall time of its spans.
	Duration *Millis `json:"duration_ms"`
	Timing
	// Retries counts the times that a harness has run the test again after a failure. It is nil without outcomes.
	Retries *int `json:"retries"`
	// Spans is in the order of their starts, and never empty.
	Spans []Span `json:"spans,omitempty"`
}

// Span is one use of a mark's name, such as one try of a test.
type Span struct {
	Started  Millis  `json:"started_ms"`
	Ended    Millis  `json:"ended_ms"`
	Duration *Millis `json:"duration_ms"`
	Timing
	// Process is the ID of the worker that set the mark. It is nil if the report does not list that.
	Process *string `json:"process"`
	// Outcome is TestPassed, TestFailed, TestSkipped or nil.
	Outcome         *string `json:"outcome"`
	PeakMemoryBytes *uint64 `json:"peak_memory_bytes"`
	Growth
}

// The outcomes of a test.
const (
	TestPassed  = "passed"
	TestFailed  = "failed"
	TestSkipped = "skipped"
)

// Growth is what a mark has added to the memory of its worker and that one's descendants. It leaves out what earlier
// tests have left behind.
type Growth struct {
	// GrewBytes is the most that it has added at one time.
	GrewBytes *uint64 `json:"grew_bytes"`
	// KeptBytes is the part that stays. It is nil where that cannot be known.
	KeptBytes *int64 `json:"kept_bytes"`
	// KeptMayBeGarbage says that KeptBytes stayed to the worker's end, but met no garbage collection.
	KeptMayBeGarbage bool `json:"kept_may_be_garbage,omitempty"`
}

// WasSkipped reports whether the harness skipped the test each time.
func (m Mark) WasSkipped() bool {
	ran := func(s Span) bool { return s.Outcome == nil || *s.Outcome != TestSkipped }
	return len(m.Spans) > 0 && !slices.ContainsFunc(m.Spans, ran)
}

// IsTestOrStep is false for the marks of files, their loading and fixtures. A mark of an unknown kind counts.
func (m *Mark) IsTestOrStep() bool { return m.Kind == TestMark || m.Kind == StepMark || m.Kind == "" }

// Outcome returns how the mark's last try has ended, or nil. A failure stands unless it was retried, since a test can
// also be repeated.
func (m *Mark) Outcome() (outcome *string) {
	for _, s := range m.Spans {
		outcome = cmp.Or(s.Outcome, outcome)
		if outcome != nil && *outcome == TestFailed && m.Retries != nil && *m.Retries == 0 {
			break
		}
	}
	return outcome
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
func (r *Report) MarkDoubts() []string { return r.Evidence.MarkDoubts }

// HasGrowth reports whether the growth of any mark is known.
func (r *Report) HasGrowth() bool {
	return slices.ContainsFunc(r.Marks, func(m Mark) bool { return m.GrewBytes != nil })
}

// RankedMarks returns the marks by their growth, and then by their headline.
func (r *Report) RankedMarks() []*Mark {
	return r.sortedMarks(func(*Mark) bool { return true }, func(a, b *Mark) int {
		peakOfA, _ := a.Headline()
		peakOfB, _ := b.Headline()
		return cmp.Or(HeavierFirst(a.GrewBytes, b.GrewBytes), HeavierFirst(peakOfA, peakOfB))
	})
}

// SlowestMarks returns the marks that match and whose duration is known, with the slowest first.
func (r *Report) SlowestMarks(matches func(*Mark) bool) []*Mark {
	return r.sortedMarks(
		func(m *Mark) bool { return m.Duration != nil && matches(m) },
		func(a, b *Mark) int { return cmp.Compare(*b.Duration, *a.Duration) })
}

// MarksThatKept returns the marks that kept at least minBytes, with the one that kept the most first. It leaves out
// the loading of files, since whichever comes first keeps the compiler and the imports that all share.
func (r *Report) MarksThatKept(minBytes int64) []*Mark {
	return r.sortedMarks(
		func(m *Mark) bool { return m.KeptBytes != nil && *m.KeptBytes >= minBytes && m.Kind != LoadMark },
		func(a, b *Mark) int { return cmp.Compare(*b.KeptBytes, *a.KeptBytes) })
}

// sortedMarks copies no mark, since a report can have hundreds of thousands. Equal ones keep their order.
func (r *Report) sortedMarks(matches func(*Mark) bool, compare func(a, b *Mark) int) []*Mark {
	var positions []int
	for i := range r.Marks {
		if matches(&r.Marks[i]) {
			positions = append(positions, i)
		}
	}
	slices.SortFunc(positions, func(a, b int) int { return cmp.Or(compare(&r.Marks[a], &r.Marks[b]), a-b) })
	marks := make([]*Mark, len(positions))
	for i, position := range positions {
		marks[i] = &r.Marks[position]
	}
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
