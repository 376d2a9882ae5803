package model

import (
	"bytes"
	"cmp"
	"fmt"
	"iter"
	"slices"
	"unicode/utf8"

	"github.com/brood/brood/internal/track/event"
	"github.com/brood/brood/internal/track/model/memory"
)

// A process that sets a mark is its caller, and the caller's subtree is a scope. Each
// use of a name is a span, which lasts until the caller sets another mark or ends this
// one, or the scope is empty. Each job adds up the spans of one name in a Mark.

// MarkProgram is the argv[0] with which `brood mark` execs itself. The name is argv[1],
// and is empty for --end. A mark is thus recognised whatever the binary is called, and
// a command such as `git mark SECRET` is not mistaken for one.
const MarkProgram = "brood:mark"

const (
	maxMarkBytes    = 1024
	maxMarks        = 20_000
	maxSpans        = 50_000
	maxMarkWarnings = 5
)

// Mark is what happened in a job under one name.
type Mark struct {
	Name string
	// Kind is that of the name's first use.
	Kind              event.MarkKind
	Processes, Leaked int
	Peak              memory.Peak
	// Growth has the highest figures of any span.
	Growth
	Started, Ended event.Time
	// Spans is ordered by start.
	Spans []Span
}

// marks is the marks of one job. Nested jobs each have their own, since they begin at different times.
type marks struct {
	inOrder []*Mark
	byName  map[string]*Mark
	// open has the scopes whose current span the job counts.
	open                 map[*scope]bool
	spans, unlistedSpans int
	warnings             []string
	hasCutName           bool
}

// Mark implements event.Sink.
func (m *Model) Mark(e event.Mark) {
	m.advance(e.At)
	caller := m.find(e.Process)
	kind, begins := e.Verb.Begins()
	switch {
	case !caller.isInOpenJob():
	case e.ForCreator:
		m.markForCreator(caller, e.Text)
	case begins:
		m.setMark(caller, nil, e.Text, kind)
	case e.Verb == event.End:
		m.setMark(caller, nil, nil, "")
	case e.Verb == event.Discard && caller.ownScope() != nil:
		caller.ownScope().discardSpan()
	case e.Verb == event.Warn:
		caller.warnJobs(truncateMark(e.Text))
	}
}

func (p *process) isInOpenJob() bool {
	return p != nil && p.live != nil && slices.ContainsFunc(p.live.jobs, (*Job).Open)
}

func (p *process) warnJobs(warning string) {
	for job := range openJobs(p.live.jobs) {
		if m := &job.marks; len(m.warnings) < maxMarkWarnings && !slices.Contains(m.warnings, warning) {
			m.warnings = append(m.warnings, warning)
		}
	}
}

// markName reports whether an exec is that of [MarkProgram], and returns the name that it carries.
func markName(image event.Image) (name []byte, isMark bool) {
	args, isMark := bytes.CutPrefix(image.Args, []byte(MarkProgram+"\x00"))
	name, _, _ = bytes.Cut(args, []byte{0})
	return name, isMark && !image.Retitled
}

// truncateMark shortens a long text without splitting a character.
func truncateMark(text []byte) string {
	if len(text) <= maxMarkBytes {
		return string(text)
	}
	end := maxMarkBytes
	for end > maxMarkBytes-utf8.UTFMax && !utf8.RuneStart(text[end]) {
		end--
	}
	return string(text[:end])
}

// markForCreator sets a mark for the process that ran `brood mark`. The command is the process of `brood mark` itself.
func (m *Model) markForCreator(command *process, name []byte) {
	caller := command.parent
	// A shell execs its last command. So if this process has set marks before, it is that shell.
	if command.ownScope() != nil {
		caller = command
	}
	if !caller.isInOpenJob() {
		return
	}
	if caller != command {
		m.removeFromMarks(command)
	}
	m.setMark(caller, command, name, event.StepMark)
}

// removeFromMarks takes the process of `brood mark` out of all marks, since it is not part of any test.
func (m *Model) removeFromMarks(p *process) {
	for mark := range p.marks() {
		mark.Processes--
	}
	for _, s := range slices.Backward(p.live.scopes) {
		p.leaveLedger(&s.ledger)
		s.ledger.UpdatePeaks(m.now)
		s.removeMember(m.now)
	}
	p.birthMarks, p.peakMarks = nil, nil
	p.live.spans, p.live.scopes = nil, nil
}

// setMark ends the caller's span, and begins a new one unless the name is empty. The
// command is the process of `brood mark`, or nil.
func (m *Model) setMark(caller, command *process, name []byte, kind event.MarkKind) {
	if s := caller.ownScope(); s != nil {
		s.closeSpan(m.now)
	}
	if len(name) > maxMarkBytes {
		for job := range openJobs(caller.live.jobs) {
			job.marks.hasCutName = true
		}
	}
	if len(name) > 0 {
		m.ensureScope(caller, command).openSpan(truncateMark(name), kind, m.now)
	}
}

// marks yields the marks that count a live process. It yields each once, although nested callers can use one name.
func (p *process) marks() iter.Seq[*Mark] {
	return func(yield func(*Mark) bool) {
		seen := make(map[*Mark]bool, len(p.live.spans))
		for _, s := range p.live.spans {
			for _, mark := range s.marks {
				if !seen[mark] && !yield(mark) {
					return
				}
				seen[mark] = true
			}
		}
	}
}

// markNames returns the names of the job's marks that count a live process, from the outermost.
func (p *process) markNames(j *Job) (names []string) {
	seen := make(map[string]bool, len(p.live.spans))
	for _, s := range p.live.spans {
		if s.marks[j] != nil && !seen[s.name] {
			seen[s.name] = true
			names = append(names, s.name)
		}
	}
	return names
}

// ensureMark returns the job's mark of that name, and creates it if needed. It returns nil if there are too many.
func (j *Job) ensureMark(name string, kind event.MarkKind, at event.Time) *Mark {
	if mark := j.marks.byName[name]; mark != nil {
		return mark
	}
	if len(j.marks.inOrder) >= maxMarks {
		j.RecordGap(fmt.Sprintf("marks beyond the first %d names were dropped", maxMarks))
		return nil
	}
	mark := &Mark{Name: name, Kind: kind, Started: at, Ended: at}
	j.marks.byName[name] = mark
	j.marks.inOrder = append(j.marks.inOrder, mark)
	return mark
}

// include adds the figures of a span to the mark's. It does not list the span.
func (m *Mark) include(s Span, peak memory.Peak) {
	m.Ended = s.Ended
	if m.Peak.Known {
		m.Peak.Include(&peak.Sums, peak.At, peak.MemoryAt)
	} else {
		m.Peak = peak
	}
	switch {
	case !m.Known:
		m.Growth = s.Growth
	case s.Known:
		m.Grew, m.Kept = max(m.Grew, s.Grew), max(m.Kept, s.Kept)
	}
}

// markViews returns copies of the job's marks, as if the open spans ended now.
func (j *Job) markViews(leaked []*process) []Mark {
	views := make([]Mark, len(j.marks.inOrder))
	viewOf := make(map[*Mark]*Mark, len(views))
	for i, mark := range j.marks.inOrder {
		views[i] = *mark
		views[i].Spans = slices.Clone(mark.Spans)
		viewOf[mark] = &views[i]
	}
	for s := range j.marks.open {
		span := s.spanUntil(j.model.now)
		view := viewOf[s.span.marks[j]]
		view.include(span, s.ledger.Peak())
		view.Spans = append(view.Spans, span)
	}
	for _, p := range leaked {
		for mark := range p.marks() {
			if view := viewOf[mark]; view != nil {
				view.Leaked++
			}
		}
	}
	for _, view := range views {
		slices.SortFunc(view.Spans, func(a, b Span) int { return cmp.Compare(a.Started, b.Started) })
	}
	return views
}
