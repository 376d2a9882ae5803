package model

import (
	"bytes"
	"cmp"
	"fmt"
	"iter"
	"slices"
	"unicode/utf8"

	"github.com/brood/brood/internal/track/event"
)

// MarkProgram is the argv[0] under which `brood mark` execs itself, with the name
// as argv[1], which is empty for --end. That makes a mark known whatever the
// binary is called, and keeps `git mark SECRET` from being one.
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
	Peak              Peak
	// Growth has the highest figures of any span.
	Growth
	Started, Ended event.Time
	// Spans is ordered by their starts.
	Spans []Span
}

// marks is a job's own tally, since nested jobs begin at different times.
type marks struct {
	inOrder []*Mark
	byName  map[string]*Mark
	// open has the scopes whose span the job counts.
	open                 map[*scope]bool
	spans, unlistedSpans int
	warnings             []string
}

func markName(image event.Image) ([]byte, bool) {
	args, ok := bytes.CutPrefix(image.Args, []byte(MarkProgram+"\x00"))
	name, _, _ := bytes.Cut(args, []byte{0})
	return name, ok && !image.Retitled
}

// cutMark shortens a long name, between two characters.
func cutMark(name []byte) string {
	if len(name) <= maxMarkBytes {
		return string(name)
	}
	end := maxMarkBytes
	for end > maxMarkBytes-utf8.UTFMax && !utf8.RuneStart(name[end]) {
		end--
	}
	return string(name[:end])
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
		m.mark(caller, nil, e.Text, kind)
	case e.Verb == event.End:
		m.mark(caller, nil, nil, "")
	case e.Verb == event.Discard && caller.ownScope() != nil:
		caller.ownScope().dropSpan()
	case e.Verb == event.Warn:
		for job := range openJobs(caller.run.jobs) {
			if all, warning := job.marks.warnings, cutMark(e.Text); len(all) < maxMarkWarnings && !slices.Contains(all, warning) {
				job.marks.warnings = append(all, warning)
			}
		}
	}
}

func (p *process) isInOpenJob() bool {
	return p != nil && p.run != nil && slices.ContainsFunc(p.run.jobs, (*Job).Open)
}

// markForCreator sets a mark for the process that started `brood mark`.
func (m *Model) markForCreator(messenger *process, name []byte) {
	caller := messenger.parent
	// A shell execs its last command. If it has called before, it is the caller.
	if messenger.ownScope() != nil {
		caller = messenger
	}
	if !caller.isInOpenJob() {
		return
	}
	if caller != messenger {
		m.unmark(messenger)
	}
	m.mark(caller, messenger, name, event.StepMark)
}

// unmark takes `brood mark` itself out of the marks: it is no test's doing.
func (m *Model) unmark(p *process) {
	for tally := range p.tallies() {
		tally.Processes--
	}
	for _, s := range slices.Backward(p.run.scopes) {
		s.ledger.leave(p)
		s.ledger.settle(m.now)
		s.leave(m.now)
	}
	p.span, p.peakSpan, p.run.spans, p.run.scopes = nil, nil, nil, nil
}

// mark ends the caller's span, and begins the next unless the name is empty.
func (m *Model) mark(caller, messenger *process, name []byte, kind event.MarkKind) {
	if s := caller.ownScope(); s != nil {
		s.closeSpan(m.now)
	}
	if len(name) > 0 {
		m.scopeOf(caller, messenger).openSpan(cutMark(name), kind, m.now)
	}
}

// tallies yields each that counts the process once: nested callers can give one name.
func (p *process) tallies() iter.Seq[*Mark] {
	return func(yield func(*Mark) bool) {
		seen := make(map[*Mark]bool, len(p.run.spans))
		for _, sp := range p.run.spans {
			for _, tally := range sp.tallies {
				if !seen[tally] && !yield(tally) {
					return
				}
				seen[tally] = true
			}
		}
	}
}

// markNames names each of the job's marks that counts the process, from the outermost.
func (p *process) markNames(j *Job) (names []string) {
	seen := make(map[string]bool, len(p.run.spans))
	for _, sp := range p.run.spans {
		if name := sp.nameIn(j); name != nil && !seen[*name] {
			names, seen[*name] = append(names, *name), true
		}
	}
	return names
}

func (j *Job) tally(name string, kind event.MarkKind, at event.Time) *Mark {
	if j.marks.byName == nil {
		j.marks.byName, j.marks.open = map[string]*Mark{}, map[*scope]bool{}
	}
	tally := j.marks.byName[name]
	if tally == nil {
		if len(j.marks.inOrder) >= maxMarks {
			j.NoteGap(fmt.Sprintf("marks beyond the first %d names were dropped", maxMarks))
			return nil
		}
		tally = &Mark{Name: name, Kind: kind, Started: at, Ended: at}
		j.marks.byName[name] = tally
		j.marks.inOrder = append(j.marks.inOrder, tally)
	}
	return tally
}

// include adds a span's figures to the mark's.
func (m *Mark) include(s Span, peak Peak) {
	m.Ended = s.Ended
	if m.Peak.Known {
		m.Peak.include(&peak.Sums, peak.At, peak.MemoryAt)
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

// markViews counts the open spans as if they ended now.
func (j *Job) markViews(leaked []*process) []Mark {
	views, viewOf := make([]Mark, len(j.marks.inOrder)), make(map[*Mark]*Mark, len(j.marks.inOrder))
	for i, tally := range j.marks.inOrder {
		views[i], viewOf[tally] = *tally, &views[i]
		views[i].Spans = slices.Clone(tally.Spans)
	}
	for s := range j.marks.open {
		view, span := viewOf[s.span.tallies[j]], s.spanUntil(j.model.now)
		view.include(span, s.ledger.highest())
		view.Spans = append(view.Spans, span)
	}
	for _, p := range leaked {
		for tally := range p.tallies() {
			if view := viewOf[tally]; view != nil {
				view.Leaked++
			}
		}
	}
	for _, view := range views {
		slices.SortFunc(view.Spans, func(a, b Span) int { return cmp.Compare(a.Started, b.Started) })
	}
	return views
}
