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
	marks, more := ending.Marks.First(p.room.running)
	var previous string
	for _, mark := range marks {
		label := "Open " + p.index.Noun(mark.What).Many
		if label == previous {
			p.row("", "", plain, mark.What)
		} else {
			p.row(label, "", plain, mark.What)
		}
		previous = label
	}
	p.more(more, ending.Marks.Noun.One, ending.Marks.Noun.Many)
	p.ranking("Running", ending.Running, p.room.running)
	p.more(ending.Running.Total-p.room.running, "process", "processes")
	p.listInline("Ports", plain, ending.Listening, min(p.room.problems, 3), "listener", "listeners")
	if ending.Output != "" {
		p.row("Output", "", plain, "the pipe is held by "+ending.Output)
	}
	if filled := digest.FilledBy(p.r); filled != "" {
		p.row("OOM kills", text.Number(p.r.Totals.OOMKilled), red, filled)
	}
}

// logStop says why brood ended a job. A signal gets no line, because brood only forwarded it.
func (s *screen) logStop(r *report.Report) {
	stopped := r.Job.Stopped
	if stopped == nil || stopped.Cause == report.StoppedBySignal {
		return
	}
	words := digest.WhyStopped(stopped)
	if n := len(stopped.Marks); n > 0 {
		words += r.Index().InMark(stopped.Marks[n-1])
	}
	s.logLine(red, "stopped the job at "+stopped.At.String()+":", words)
}
