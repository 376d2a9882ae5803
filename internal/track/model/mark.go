package model

import (
	"bytes"
	"iter"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/brood/brood/internal/track/event"
	"github.com/brood/brood/internal/track/model/cpu"
	"github.com/brood/brood/internal/track/model/memory"
)

// A process that sets a mark is its caller, and the caller's subtree is a scope. Each
// use of a name is a span, which lasts until the caller sets another mark or ends this
// one, or the scope is empty. Each job adds up the spans of one name in a Mark.

// MarkProgram is the argv[0] with which `brood mark` execs itself. The name is argv[1], and is empty for --end. The
// kind is argv[2]. A mark is thus recognised whatever the binary is called, and a command such as `git mark SECRET` is
// not mistaken for one.
const MarkProgram = "brood:mark"

const (
	// MaxMarkBytes is the length at which a name is cut.
	MaxMarkBytes = 1024
	// A job keeps MaxMarks names, which may take MaxMarkNameBytes together. That is room for 200,000 tests and their
	// files, and keeps the report within what its reader takes.
	MaxMarks         = 300_000
	MaxMarkNameBytes = 128 << 20
	maxMarkWarnings  = 5
)

// markLimits bound the marks of each job.
type markLimits struct {
	names, nameBytes int
	// laterSpans is for the listed spans that are not the first of their mark.
	laterSpans int
	// brief is about how many marks a brief snapshot has.
	brief int
}

var defaultMarkLimits = markLimits{names: MaxMarks, nameBytes: MaxMarkNameBytes, laterSpans: 200_000, brief: 5000}

// Mark is what happened in a job under one name.
type Mark struct {
	Name string
	// Kind is that of the name's first use.
	Kind              event.MarkKind
	Processes, Leaked int
	// lastVisit is for [process.marks].
	lastVisit *byte
	Peak      memory.Peak
	// Growth has the highest figures of any span.
	Growth
	Started, Ended event.Time
	// Duration and Time add up the spans.
	Duration time.Duration
	Time     cpu.Time
	// Spans is ordered by start.
	Spans []Span
	Tries
	// HasUnmeasured says that its figures lack a span, whose test has shared its process with others.
	HasUnmeasured bool

	// position is its index among the job's marks.
	position       int32
	hasUnknownKept bool
}

// MarkNotes says what the marks of a job lack.
type MarkNotes struct {
	// DroppedSpans counts the spans whose names there was no room for.
	DroppedSpans int
	// UnlistedSpans counts the spans that the marks had no room to list.
	UnlistedSpans int
	// HasCutName says that a name was too long to be kept whole.
	HasCutName bool
	// AdapterWarnings are those that the job's adapters have sent.
	AdapterWarnings []string
	// OutdatedAdapters has the labels of the processes whose adapters force collections.
	OutdatedAdapters []string
}

// marks is the marks of one job. Nested jobs each have their own, since they begin at different times.
type marks struct {
	inOrder []*Mark
	byName  map[string]*Mark
	// scopes has those with a span that the job counts, until it is known what their spans have kept.
	scopes                map[*scope]bool
	nameBytes, laterSpans int
	// largestInWorkers is the most that tests have taken in the workers that report their objects.
	largestInWorkers largestTwo
	// failedTries has the processes of the failed tries that no other has followed yet.
	failedTries map[failedTry]event.ID
	MarkNotes
}

// Mark implements event.Sink.
func (m *Model) Mark(e event.Mark) {
	m.advance(e.At)
	caller := m.find(e.Process)
	if !caller.isInOpenJob() {
		return
	}
	kind, begins := e.Verb.Begins()
	switch s := caller.ownScope(); {
	case e.ForCreator:
		m.markForCreator(caller, e.Text, kind)
	case begins:
		if e.Verb.IsOutdated() {
			caller.noteInJobs(caller.program.Label(), func(n *MarkNotes) *[]string { return &n.OutdatedAdapters })
		}
		m.setMark(caller, nil, e.Text, kind)
	case e.Verb == event.GoTest:
		m.recordGoTest(caller, e.Text)
	case e.Verb == event.Retry:
		for job := range openJobs(caller.live.jobs) {
			job.countRetry(truncateMark(e.Text))
		}
	case e.Verb == event.Warn:
		caller.noteInJobs(truncateMark(e.Text), adapterWarnings)
	case e.Verb == event.Objects:
		m.ensureScope(caller, nil).recordObjects(e.Text)
	case s == nil:
	case e.Verb == event.End:
		s.closeSpan(m.now)
	case e.Verb == event.Discard:
		s.discardSpan(m.now)
	case e.Verb == event.Conclude:
		s.endTry(event.ParseOutcome(e.Text))
	case e.Verb == event.Collected:
		s.recordCollection(e.Text)
	}
}

func (p *process) isInOpenJob() bool {
	return p != nil && p.live != nil && slices.ContainsFunc(p.live.jobs, (*Job).Open)
}

func adapterWarnings(n *MarkNotes) *[]string { return &n.AdapterWarnings }

// noteInJobs adds a text to one list of each job's notes, unless that has it or is full.
func (p *process) noteInJobs(text string, listIn func(*MarkNotes) *[]string) {
	for job := range openJobs(p.live.jobs) {
		if list := listIn(&job.marks.MarkNotes); len(*list) < maxMarkWarnings && !slices.Contains(*list, text) {
			*list = append(slices.Clip(*list), text) // A snapshot may share the list.
		}
	}
}

// parseMarkArguments reports whether an exec is that of [MarkProgram], and returns what it carries.
func parseMarkArguments(image event.Image) (name []byte, kind event.MarkKind, isMark bool) {
	args, isMark := bytes.CutPrefix(image.Args, []byte(MarkProgram+"\x00"))
	if !isMark || image.Retitled {
		return nil, "", false
	}
	name, rest, _ := bytes.Cut(args, []byte{0})
	return name, event.MarkKind(bytes.TrimSuffix(rest, []byte{0})), true
}

// truncateMark shortens a long text without splitting a character.
func truncateMark(text []byte) string {
	if len(text) <= MaxMarkBytes {
		return string(text)
	}
	end := MaxMarkBytes
	for end > MaxMarkBytes-utf8.UTFMax && !utf8.RuneStart(text[end]) {
		end--
	}
	return string(text[:end])
}

// markForCreator sets a mark for the process that ran `brood mark`. The command is the process of `brood mark` itself.
func (m *Model) markForCreator(command *process, name []byte, kind event.MarkKind) {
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
	if kind != event.TestMark {
		kind = event.StepMark
	}
	m.setMark(caller, command, name, kind)
}

// removeFromMarks takes the process of `brood mark` out of all marks, since it is not part of any test.
func (m *Model) removeFromMarks(p *process) {
	for _, mark := range p.marks() {
		mark.Processes--
	}
	for _, s := range slices.Backward(p.live.scopes) {
		p.leaveLedger(&s.ledger)
		s.ledger.UpdatePeaks(m.now)
		s.removeMember(m.now)
	}
	p.birthMarks, p.peakMarks = nil, nil
	p.live.spans, p.live.scopes = nil, nil
	p.live.cpu.isMarkCommand = true
}

// setMark ends the caller's span, and begins a new one unless the name is empty. The
// command is the process of `brood mark`, or nil.
func (m *Model) setMark(caller, command *process, name []byte, kind event.MarkKind) {
	if s := caller.ownScope(); s != nil {
		s.closeSpan(m.now)
	}
	if len(name) == 0 {
		return
	}
	s := m.ensureScope(caller, command)
	s.openSpan(caller.cutMarkName(name), kind, m.now)
	s.hasAdapter = command == nil
	if kind == event.TestMark {
		caller.countIfRetry(caller.originAsWorker(), s.span.name)
		caller.asTestProcess().encloseTests()
	}
}

// cutMarkName returns the part of a name that is kept, and tells the live process's jobs if that is not all.
func (p *process) cutMarkName(name []byte) string {
	if len(name) > MaxMarkBytes {
		for job := range openJobs(p.live.jobs) {
			job.marks.HasCutName = true
		}
	}
	return truncateMark(name)
}

// marks yields the marks that count a live process. It yields each once, although nested callers can use one name.
func (p *process) marks() iter.Seq2[*Job, *Mark] {
	return func(yield func(*Job, *Mark) bool) {
		if len(p.live.spans) == 0 {
			return
		}
		visit := new(byte) // Its address is this call's own. A set would cost most of a fork under nested marks.
		for _, s := range p.live.spans {
			for _, u := range s.uses {
				if u.mark.lastVisit == visit {
					continue
				}
				u.mark.lastVisit = visit
				if !yield(u.job, u.mark) {
					return
				}
			}
		}
	}
}

// markNames returns the names of the job's marks that count a live process, from the outermost.
func (p *process) markNames(j *Job) (names []string) {
	for job, mark := range p.marks() {
		if job == j {
			names = append(names, mark.Name)
		}
	}
	return names
}

// ensureMark returns the job's mark of that name, and creates it if needed. It returns nil if there are too many.
func (j *Job) ensureMark(name string, kind event.MarkKind, at event.Time) *Mark {
	m := &j.marks
	if mark := m.byName[name]; mark != nil {
		return mark
	}
	if limits := j.model.markLimits; len(m.inOrder) == limits.names || m.nameBytes+len(name) > limits.nameBytes {
		m.DroppedSpans++
		return nil
	}
	mark := &Mark{Name: name, Kind: kind, Started: at, Ended: at, position: int32(len(m.inOrder))}
	mark.Kept.Known = true
	m.byName[name] = mark
	m.inOrder = append(m.inOrder, mark)
	m.nameBytes += len(name)
	return mark
}

// include adds the figures of a span to the mark's, except for what it keeps. It does not list the span.
func (m *Mark) include(s Span, peak memory.Peak) {
	m.Ended = max(m.Ended, s.Ended)
	m.Duration += s.Duration()
	m.Time = m.Time.Plus(s.Time)
	if m.Peak.Known {
		m.Peak.Include(&peak.Sums, peak.At, peak.MemoryAt)
	} else {
		m.Peak = peak
	}
	if s.Known {
		m.Grew, m.Known = max(m.Grew, s.Grew), true
	}
}
