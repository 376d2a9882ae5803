package digest

import (
	"cmp"
	"slices"
	"strings"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/text"
)

// Starvation is the finding that tests, or else the whole job, lost time for want of a CPU.
type Starvation struct {
	// Marks counts the starved tests or steps. It is 0 if the finding is about the job.
	Marks int
	// Lost is the wall time that the job has lost, or else the sum over the Marks.
	Lost report.Millis
	// Harmed says that the wait may have decided a result: a starved try failed, or was cut short.
	Harmed bool
	// Noun is what to call the Marks.
	Noun report.Noun
	// Words follows the number of Marks, if there are any.
	Words string
}

func (s *Starvation) String() string {
	if s.Marks == 0 {
		return s.Words
	}
	return text.Number(s.Marks) + " " + s.Words
}

// Shortage is the one line on starved tests or a starved job, with the cause and about what they would have taken.
// If the waits are unknown it says why, and otherwise it is empty. [Starved] tells the first two apart.
func Shortage(r *report.Report) string {
	if finding := Starved(r); finding != nil {
		return finding.String()
	}
	return unknownWait(r)
}

// Harm is [Shortage] with the names of the tests that failed while they were starved.
// It is empty unless the wait may have decided a result, so it suits outputs that show only trouble.
func Harm(r *report.Report) string {
	const few = 3
	finding := Starved(r)
	if finding == nil || !finding.Harmed {
		return ""
	}
	var names []string
	for i := range r.Marks {
		if m := &r.Marks[i]; m.IsTestOrStep() && slices.ContainsFunc(m.Spans, failedStarved) {
			names = append(names, `"`+m.Name+`"`)
		}
	}
	if len(names) == 0 {
		return finding.String()
	}
	words := finding.String() + ". Failed while starved: " + strings.Join(names[:min(len(names), few)], ", ")
	if len(names) > few {
		words += " and " + text.Number(len(names)-few) + " more"
	}
	return words
}

// unknownWait says why a report cannot tell whether the job was starved. It is empty if it can, or gives no reason.
func unknownWait(r *report.Report) string {
	if r.CPU.Unknown == "" || r.Totals.Starved != nil {
		return ""
	}
	return "the wait for a CPU is unknown: " + r.CPU.Unknown
}

// CPUCaveat says what the figures on CPU lack. It is empty if they lack nothing.
func CPUCaveat(r *report.Report) string {
	var clauses []string
	if r.CPU.Incomplete {
		clauses = append(clauses, "the CPU time may be too low: brood missed the end of a thread")
	}
	if unknown := unknownWait(r); unknown != "" {
		clauses = append(clauses, unknown)
	}
	return strings.Join(clauses, "; ")
}

// Starved returns nil unless a wait was measured. A job that only keeps its CPUs full is not starved.
func Starved(r *report.Report) *Starvation {
	// Marks of different kinds nest, so their times must not be added.
	kinds, overhead := timedKinds(r), starvedOverhead(r)
	tests := newStarvedKind(r, kinds[0])
	if tests != nil && overhead != nil && overhead.kind != tests.kind {
		return tests.finding(r, overhead)
	}
	if k := cmp.Or(tests, newStarvedKind(r, kinds[1]), newStarvedKind(r, kinds[2]), overhead); k != nil {
		if k == tests || k == overhead {
			overhead = nil
		}
		return k.finding(r, overhead)
	}
	took, lost := starvedJob(r)
	if lost == 0 {
		return nil
	}
	subject := "It "
	if r.Job.Interrupted() {
		subject = sameWork
	}
	return &Starvation{
		Lost:   lost,
		Harmed: timedOut(r),
		Words:  "the job waited for a CPU" + whyShort(r, "it") + ". " + subject + "would have taken " + about(took, lost),
	}
}

// starvedJob returns the duration and the lost time of a job that was starved as a whole, or else zeros.
func starvedJob(r *report.Report) (took, lost report.Millis) {
	job := r.Totals.Timing
	if !job.Is(report.Starved) || job.Starved == nil {
		return 0, 0
	}
	took = commandDuration(r, r.Index().Process(r.Job.Root))
	if took <= *job.Starved {
		took = r.Job.Duration // What the command left behind has waited too.
	}
	return took, *job.Starved
}

func timedOut(r *report.Report) bool {
	return r.Job.Stopped != nil && r.Job.Stopped.Cause == report.StoppedByTimeout
}

// timedKinds returns the kinds of marks whose time is ranked. Files stand in where no test has a mark of its own.
func timedKinds(r *report.Report) []string {
	for i := range r.Marks {
		if r.Marks[i].Kind == report.TestMark {
			return []string{report.TestMark, report.StepMark, ""}
		}
	}
	return []string{report.FileMark, report.StepMark, ""}
}

// starvedKind is the starved marks of one kind.
type starvedKind struct {
	kind                                  string
	starved, ran, skipped, failed, cutOff int
	// lost adds up marks that may have run side by side, so it is not a time to show.
	lost report.Millis
	// worst is the try that has lost the most.
	worst report.Span
}

// newStarvedKind returns nil if none is starved.
func newStarvedKind(r *report.Report, kind string) *starvedKind {
	k := starvedKind{kind: kind}
	var starved []*report.Mark
	for i := range r.Marks {
		m := &r.Marks[i]
		if m.Kind != kind {
			continue
		}
		if m.WasSkipped() {
			k.skipped++
			continue
		}
		k.ran++
		tries := starvedTries(m)
		if len(tries) == 0 {
			continue
		}
		starved = append(starved, m)
		for _, try := range tries {
			if k.worst.Starved == nil || *try.Starved > *k.worst.Starved {
				k.worst = try
			}
		}
		if slices.ContainsFunc(m.Spans, failedStarved) {
			k.failed++
		} else if timedOut(r) && slices.Contains(r.Job.Stopped.Marks, m.Name) {
			k.cutOff++
		}
	}
	if k.starved = len(starved); k.starved == 0 {
		return nil
	}
	for _, m := range outermost(starved) {
		for _, try := range starvedTries(m) {
			k.lost += *try.Starved
		}
	}
	return &k
}

// finding puts the marks into words. overhead is nil unless that has lost far more than the tests.
func (k *starvedKind) finding(r *report.Report, overhead *starvedKind) *Starvation {
	noun := r.Index().NounFor(k.kind)
	words := "of " + text.Count(k.ran, noun.One, noun.Many)
	if k.skipped > 0 {
		words += " that ran"
	}
	words += " waited for a CPU"
	if k.kind == report.LoadMark {
		words += " while loading"
	}
	costliest := k
	if overhead != nil {
		costliest = overhead
		words += ", as did " + overhead.count()
	}
	words += whyShort(r, "the job") + ". " + costliest.estimate(r)
	// A suite of quick tests loses most of its time outside them, or in tests that are too brief to be called starved.
	if jobTook, jobLost := starvedJob(r); jobLost > farMore*costliest.lost {
		words += "; the whole job " + about(jobTook, jobLost)
	}
	// A test with a bug is starved like any other, so no cause of a failure is claimed.
	if k.failed > 0 {
		words += ". " + text.Number(k.failed) + " failed a try while starved, for that or another reason"
	}
	if k.cutOff > 0 {
		words += ". " + text.Number(k.cutOff) + " ran out of time"
	}
	return &Starvation{
		Marks: k.starved, Lost: k.lost, Noun: noun, Words: words,
		Harmed: k.failed+k.cutOff > 0 || timedOut(r) && r.Totals.Is(report.Starved),
	}
}

func (k *starvedKind) count() string {
	noun := report.NounFor(k.kind)
	words := text.Count(k.starved, noun.One, noun.Many)
	if k.kind == report.LoadMark {
		return "the loading of " + words
	}
	return words
}

// estimate is about one try, since a sum over parallel tests would read as the job's time.
func (k *starvedKind) estimate(r *report.Report) string {
	subject := r.Index().NounFor(k.kind).One
	if k.kind == report.LoadMark {
		subject = "loading"
	}
	if k.starved > 1 {
		subject = "worst " + subject
	}
	verb := " would have taken "
	if isFailure(k.worst.Outcome) || r.Job.Interrupted() {
		verb = " would have got as far in " // Nobody knows how long it would have gone on.
	}
	return "The " + subject + verb + about(*k.worst.Duration, *k.worst.Starved)
}

// outermost leaves out each mark that ran within another of the same worker, as a subtest of Go does.
// The outer one has its time already.
func outermost(marks []*report.Mark) []*report.Mark {
	marks = slices.Clone(marks)
	slices.SortStableFunc(marks, func(a, b *report.Mark) int {
		return cmp.Or(cmp.Compare(a.Started, b.Started), cmp.Compare(b.Ended, a.Ended))
	})
	busyUntil := map[string]report.Millis{}
	return slices.DeleteFunc(marks, func(m *report.Mark) bool {
		if len(m.Spans) != 1 || m.Spans[0].Process == nil {
			return false
		}
		worker := *m.Spans[0].Process
		isNested := m.Ended <= busyUntil[worker]
		busyUntil[worker] = max(busyUntil[worker], m.Ended)
		return isNested
	})
}

// starvedTries returns a mark's starved spans, whose times are known. If it is starved only as a whole, one span
// stands for all of it.
func starvedTries(m *report.Mark) (tries []report.Span) {
	add := func(s report.Span) {
		if isStarved(s) && s.Duration != nil && s.Starved != nil && *s.Starved > 0 {
			tries = append(tries, s)
		}
	}
	for _, s := range m.Spans {
		add(s)
	}
	if len(tries) == 0 {
		add(report.Span{Duration: m.Duration, Timing: m.Timing})
	}
	return tries
}

// sameWork is the subject for what may have been cut short, since nobody knows how long it would have gone on.
const sameWork = "The same work "

func about(took, lost report.Millis) string {
	return "about " + max(took-lost, 0).String() + ", not " + took.String()
}
