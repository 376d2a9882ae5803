package digest

import (
	"fmt"
	"slices"

	"github.com/brood/brood/internal/report"
)

// Failure says where the failure of a job began, and why. It is empty where that would only repeat the headline.
//
// Only a death or a signal is labelled a cause. That a process failed just after a refusal or a child's failure is
// all that brood knows of those, so the words say just that.
func Failure(r *report.Report) []Explanation {
	if r.Failure == nil || r.Job.Interrupted() {
		return nil
	}
	w := failureWords{Report: r, index: r.Index()}
	if w.index.Position(r.Failure.Last()) < 0 {
		return nil
	}
	e := w.origin()
	if refusal := causingRefusal(r); refusal != nil {
		e.Lines = append(e.Lines, w.refusal(refusal)...)
	}
	if len(e.Lines) == 1 && w.repeatsHeadline() {
		return nil
	}
	return []Explanation{e}
}

type failureWords struct {
	*report.Report
	index *report.Index
}

// origin names the process and its test.
func (w failureWords) origin() Explanation {
	f := w.Failure
	p := w.index.Process(f.Process)
	last := w.index.Process(f.Last())
	how, isCause := w.how(last)
	ending := last.TitleWithPID() + " " + how + report.Death{}.When(last)
	e := Explanation{Label: "Failure"}
	switch {
	case w.isInFailedTest(f.Process) && (f.Outlived || f.After != "" || !isCause && p.Exit != nil && p.Exit.Signal == nil):
		e.Lines = []string{"began in " + w.mark(f.Mark) + ", run by " + p.TitleWithPID()}
		if f.After != "" {
			e.Lines = append(e.Lines, "it failed after "+ending)
		} else if !f.Outlived && !w.isWholeProcess() {
			e.Lines[0] += ", which " + how
		}
	case f.After != "" && !isCause && w.isInFailedTest(f.After):
		e.Lines = []string{"came after " + w.mark(f.Mark) + " had failed, run by " + last.TitleWithPID()}
	case f.After != "":
		e.Lines = []string{"came after " + ending + w.inMark()}
	case isCause:
		e = Explanation{Label: "Cause", Lines: []string{ending + w.inMark()}}
	default:
		e.Lines = []string{fmt.Sprintf("began in %s, which %s%s", p.TitleWithPID(), p.Fate(), w.inMark())}
	}
	return e
}

// how says what ended a process, and whether brood knows that as a cause.
func (w failureWords) how(p *report.Process) (words string, isCause bool) {
	death := deathOf(w.Report, p.ID)
	isForMemory := death != nil && (death.Cause == report.OOM || death.IsForMemory())
	switch exit := p.Exit; {
	case exit == nil:
		return "was still running", false
	case exit.Sender != nil && exit.Sender.PID != p.PID && !isForMemory:
		words = "was killed by " + exit.Sender.Title()
		if exit.Signal != nil {
			words += " with " + report.SignalName(*exit.Signal)
		}
		return words, true
	case death != nil:
		return death.How(p), true
	case exit.Sender != nil && exit.Signal != nil:
		return "killed itself with " + report.SignalName(*exit.Signal), true
	}
	return p.Exit.How(), false
}

// repeatsHeadline reports whether the origin is the command or a subshell of it, and nothing more is known.
func (w failureWords) repeatsHeadline() bool {
	f := w.Failure
	p := w.index.Process(f.Last())
	root := w.index.Process(w.Job.Root)
	if f.Mark != "" || f.After != "" || p.Title() != root.Title() {
		return false
	}
	how, isCause := w.how(p)
	return !isCause || p.ID == root.ID && how == p.Exit.How()
}

// isInFailedTest reports whether a process is the worker of the failure's mark, and that has failed.
func (w failureWords) isInFailedTest(process string) bool {
	f := w.Failure
	i := slices.IndexFunc(w.Marks, func(m report.Mark) bool { return m.Name == f.Mark })
	return i >= 0 && slices.ContainsFunc(w.Marks[i].Spans, func(s report.Span) bool {
		return isFailure(s.Outcome) && s.Process != nil && *s.Process == process
	})
}

// isWholeProcess reports whether the failure's process has run only this test, so that its code is just the outcome.
func (w failureWords) isWholeProcess() bool {
	return w.index.Process(w.Failure.Process).Mark == w.Failure.Mark || w.noun(w.Failure.Mark) == "package"
}

func (w failureWords) noun(mark string) string { return w.index.Noun(mark).One }

// mark returns a phrase such as `test "NAME"`.
func (w failureWords) mark(name string) string { return w.noun(name) + ` "` + name + `"` }

func (w failureWords) inMark() string {
	if w.Failure.Mark == "" {
		return ""
	}
	return ", in " + w.mark(w.Failure.Mark)
}

// refusal continues the origin with what its last process was refused.
func (w failureWords) refusal(r *report.Refusal) []string {
	lines := []string{"it had been refused " + refusedWhat(r)}
	if r.UsedMost != nil {
		lines = append(lines, w.usedMost(r))
	}
	return lines
}

func deathOf(r *report.Report, process string) *report.Death {
	if i := slices.IndexFunc(r.Deaths, func(d report.Death) bool { return d.Process == process }); i >= 0 {
		return &r.Deaths[i]
	}
	return nil
}
