package summary

import (
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/text"
	"github.com/brood/brood/internal/view/digest"
)

// ending says why a job did not run to its end, and gives its state at that moment.
func (p *page) ending() {
	job := p.r.Job
	ending := p.d.Ending
	if job.Stopped != nil {
		p.row("Stopped", job.Stopped.At.String(), red, digest.WhyStopped(job.Stopped))
	}
	if job.Open {
		p.row("Open", job.Duration.String(), yellow, digest.WhyOpen)
	}
	if job.Interrupted() {
		p.starved() // It may be why the job ran out of time.
	}
	marks, more := ending.Marks.First(p.room[running])
	var previous string
	for _, mark := range marks {
		label := "Open " + p.index.Noun(mark.What).Many
		if label == previous {
			p.timed("", plain, mark)
		} else {
			p.timed(label, plain, mark)
		}
		previous = label
	}
	p.more(more, ending.Marks.Noun.One, ending.Marks.Noun.Many)
	p.ranking("Running", ending.Running, p.room[running])
	p.more(ending.Running.Total-p.room[running], "process", "processes")
	p.listInline("Ports", plain, ending.Listening, min(p.room[problems], 3), "listener", "listeners")
	if ending.Output != "" {
		p.row("Output", "", plain, "the pipe is held by "+ending.Output)
	}
	if hang := digest.Hang(p.r); hang != "" {
		p.row("Hang", "", red, hang)
	}
	if filled := digest.FilledBy(p.r); filled != "" {
		p.row("OOM kills", text.Number(p.r.Totals.OOMKilled), red, filled)
	}
}

// logStop says why brood ended a job, and whether the step will hang. A signal gets no line, because it was not
// brood's doing, unless it has ended the caller that would have said so.
func (s *screen) logStop(r *report.Report) {
	if hang := digest.Hang(r); hang != "" {
		s.logLine(yellow, "warning:", hang)
	}
	stopped := r.Job.Stopped
	if stopped == nil || stopped.Cause == report.StoppedBySignal && stopped.To != report.ToCaller {
		return
	}
	words := digest.WhyStopped(stopped)
	if n := len(stopped.Marks); n > 0 {
		words += r.Index().InMark(stopped.Marks[n-1])
	}
	what := "stopped the job"
	if !stopped.Cause.IsGuard() {
		what = "the job was cancelled"
	}
	s.logLine(red, what+" at "+stopped.At.String()+":", words)
	if !stopped.Cause.IsGuard() {
		s.logChains(r) // A guard's alert has had them already.
	}
}
