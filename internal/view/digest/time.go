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
	// Lost is the wall time that they have lost.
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
	return UnknownWait(r)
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

// UnknownWait says why a report cannot tell whether the job was starved. It is empty if it can, or gives no reason.
func UnknownWait(r *report.Report) string {
	if r.CPU.Unknown == "" || r.Totals.Starved != nil {
		return ""
	}
	return "the wait for a CPU is unknown: " + r.CPU.Unknown
}

// Starved returns nil unless a wait was measured. A job that only keeps its CPUs full is not starved.
func Starved(r *report.Report) *Starvation {
	// Marks of different kinds nest, so their times must not be added.
	for _, kind := range timedKinds(r) {
		if finding := starvedMarks(r, kind); finding != nil {
			return finding
		}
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

func starvedMarks(r *report.Report, kind string) *Starvation {
	var starved []*report.Mark
	var ran, failed, cutShort int
	for i := range r.Marks {
		m := &r.Marks[i]
		if m.Kind != kind || m.WasSkipped() {
			continue
		}
		ran++
		if _, lost := starvedPart(m); lost == 0 {
			continue
		}
		starved = append(starved, m)
		if slices.ContainsFunc(m.Spans, failedStarved) {
			failed++
		} else if timedOut(r) && slices.Contains(r.Job.Stopped.Marks, m.Name) {
			cutShort++
		}
	}
	if len(starved) == 0 {
		return nil
	}
	finding := Starvation{Marks: len(starved)}
	var took report.Millis
	for _, m := range outermost(starved) {
		duration, lost := starvedPart(m)
		took += duration
		finding.Lost += lost
	}
	finding.Harmed = failed+cutShort > 0 || timedOut(r) && r.Totals.Is(report.Starved)
	noun := report.NounFor(kind)
	finding.Noun = noun
	finding.Words = "of " + text.Count(ran, noun.One, noun.Many) + " waited for a CPU"
	if failed > 0 {
		finding.Words += ", and " + text.Number(failed) + " then failed"
	}
	if cutShort > 0 {
		finding.Words += ", and " + text.Number(cutShort) + " ran out of time"
	}
	subject := "Together they "
	if failed > 0 || r.Job.Interrupted() {
		subject = sameWork
	} else if finding.Marks == 1 {
		subject = "The " + noun.One + " "
	}
	finding.Words += whyShort(r, "the job") + ". " + subject + "would have taken " + about(took, finding.Lost)
	// A suite of quick tests loses most of its time outside them, or in tests that are too brief to be called starved.
	if jobTook, jobLost := starvedJob(r); jobLost > 2*finding.Lost {
		finding.Words += "; the whole job " + about(jobTook, jobLost)
	}
	return &finding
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

// starvedPart returns the duration and the lost time of a starved mark, or else of its starved tries.
// A long retry can hide a starved try in the mark's own pace.
func starvedPart(m *report.Mark) (duration, lost report.Millis) {
	if m.Is(report.Starved) && m.Duration != nil && m.Starved != nil {
		return *m.Duration, *m.Starved
	}
	for _, s := range m.Spans {
		if s.Is(report.Starved) && s.Duration != nil && s.Starved != nil {
			duration += *s.Duration
			lost += *s.Starved
		}
	}
	return duration, lost
}

// sameWork is the subject for what may have been cut short, since nobody knows how long it would have gone on.
const sameWork = "The same work "

func about(took, lost report.Millis) string {
	return "about " + max(took-lost, 0).String() + ", not " + took.String()
}
