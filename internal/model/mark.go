package model

import (
	"bytes"
	"fmt"
	"iter"
	"maps"
	"slices"
	"unicode/utf8"

	"github.com/brood/brood/internal/event"
)

// MarkProgram is the argv[0] under which `brood mark` execs itself, with the
// name as argv[1]. That makes a mark known whatever the binary is called, and
// keeps `git mark SECRET` from being one.
const MarkProgram = "brood:mark"

const (
	maxMarkBytes = 1024
	maxMarks     = 20_000
)

// Mark is what happened in a job under one name.
type Mark struct {
	Name              string
	Processes, Leaked int
	Peak              Peak
	Started, Ended    event.Time
}

// marks is a job's own tally, since nested jobs begin at different times.
type marks struct {
	inOrder []*Mark
	byName  map[string]*Mark
	scopes  map[*scope]bool
}

// scope is the subtree of a process that has called `brood mark`.
type scope struct {
	caller    *process
	ledger    ledger
	processes int
	span      *span
}

// span is the time from one of a caller's marks to the next.
type span struct {
	name    string
	tallies map[*Job]*Mark
}

// nameIn returns nil for no span, and for one that the job has no tally of.
func (s *span) nameIn(j *Job) *string {
	if s == nil || s.tallies[j] == nil {
		return nil
	}
	return &s.name
}

func markName(image event.Image) (string, bool) {
	args, ok := bytes.CutPrefix(image.Args, []byte(MarkProgram+"\x00"))
	if !ok || image.Retitled {
		return "", false
	}
	name, _, _ := bytes.Cut(args, []byte{0})
	return string(cutMark(name)), len(name) > 0
}

// cutMark shortens a long name, between two characters.
func cutMark(name []byte) []byte {
	if len(name) <= maxMarkBytes {
		return name
	}
	end := maxMarkBytes
	for end > maxMarkBytes-utf8.UTFMax && !utf8.RuneStart(name[end]) {
		end--
	}
	return name[:end]
}

// mark begins a span for the creator of the messenger.
func (m *Model) mark(messenger *process, name string) {
	caller := messenger.parent
	// A shell execs its last command. If it has called before, it is the caller.
	if slices.ContainsFunc(messenger.run.scopes, func(s *scope) bool { return s.caller == messenger }) {
		caller = messenger
	}
	if caller == nil || caller.run == nil || !slices.ContainsFunc(caller.run.jobs, (*Job).Open) {
		return
	}
	if caller != messenger {
		m.unmark(messenger)
	}
	s := m.scopeOf(caller, messenger)
	s.endSpan(m.now)
	s.span = &span{name: name, tallies: map[*Job]*Mark{}}
	s.ledger.settle(m.now)
	s.ledger.peak = Peak{Sums: s.ledger.now, At: m.now, MemoryAt: m.now, Known: s.ledger.peak.Known}
	for job := range openJobs(caller.run.jobs) {
		if tally := job.tally(name, m.now); tally != nil {
			s.span.tallies[job] = tally
			job.marks.scopes[s] = true
		}
	}
}

// unmark takes `brood mark` itself out of the marks: it is no test's doing.
func (m *Model) unmark(p *process) {
	for tally := range p.tallies() {
		tally.Processes--
	}
	for _, s := range slices.Backward(p.run.scopes) {
		s.ledger.leave(p)
		s.leave(m.now)
	}
	p.span, p.peakSpan, p.run.spans, p.run.scopes = nil, nil, nil, nil
}

func (m *Model) scopeOf(caller, messenger *process) *scope {
	for _, s := range caller.run.scopes {
		if s.caller == caller {
			return s
		}
	}
	s := &scope{caller: caller}
	// Scopes are ordered from the outermost, and those below the caller are inside this one.
	depth, made := len(caller.run.scopes), int64(0)
	// The depth rules out the callers above, without a walk up from each of them.
	inside := func(p *process) bool {
		return p != messenger && len(p.run.scopes) >= depth && (p == caller || p.branchBelow(caller) != nil)
	}
	for _, p := range m.liveWhere(inside) {
		p.run.scopes = slices.Insert(slices.Clone(p.run.scopes), depth, s)
		s.processes++
		s.ledger.enter(p)
		made += p.run.made
	}
	s.ledger.startShared(made, caller)
	return s
}

func (p *process) enterScopes(scopes []*scope) {
	p.run.scopes, p.run.spans = scopes, slices.Grow(p.run.spans, len(scopes))
	for _, s := range scopes {
		s.processes++
		p.span = s.span
		p.run.spans = append(p.run.spans, s.span)
	}
	for tally := range p.tallies() {
		tally.Processes++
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

func (s *scope) leave(at event.Time) {
	if s.processes--; s.processes > 0 {
		return
	}
	s.endSpan(at)
	for job := range openJobs(slices.Collect(maps.Keys(s.span.tallies))) {
		delete(job.marks.scopes, s)
	}
}

// endSpan brings the span's tallies up to date. It may be called more than once.
func (s *scope) endSpan(at event.Time) {
	if s.span == nil {
		return
	}
	peak := s.ledger.highest()
	for _, tally := range s.span.tallies {
		tally.Ended = at
		if tally.Peak.Known {
			tally.Peak.include(&peak.Sums, peak.At, peak.MemoryAt)
		} else {
			tally.Peak = peak
		}
	}
}

func (j *Job) tally(name string, at event.Time) *Mark {
	if j.marks.byName == nil {
		j.marks.byName, j.marks.scopes = map[string]*Mark{}, map[*scope]bool{}
	}
	tally := j.marks.byName[name]
	if tally == nil {
		if len(j.marks.inOrder) >= maxMarks {
			j.NoteGap(fmt.Sprintf("marks beyond the first %d names were dropped", maxMarks))
			return nil
		}
		tally = &Mark{Name: name, Started: at}
		j.marks.byName[name] = tally
		j.marks.inOrder = append(j.marks.inOrder, tally)
	}
	return tally
}

func (j *Job) markViews(leaked []*process) []Mark {
	for s := range j.marks.scopes {
		s.endSpan(j.model.now)
	}
	leaks := map[*Mark]int{}
	for _, p := range leaked {
		for tally := range p.tallies() {
			leaks[tally]++
		}
	}
	views := make([]Mark, len(j.marks.inOrder))
	for i, tally := range j.marks.inOrder {
		views[i] = *tally
		views[i].Leaked = leaks[tally]
	}
	return views
}
