package summary

import (
	"github.com/dustin/go-humanize"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/view/digest"
)

// ending says why a job did not run to its end, and how it stood then.
func (p *page) ending() {
	job, ending := p.r.Job, p.d.Ending
	if job.Stopped != nil {
		p.row("Stopped", job.Stopped.At.String(), red, digest.WhyStopped(job.Stopped), 2)
	}
	if job.Open {
		p.row("Open", job.Duration.String(), yellow, digest.WhyOpen, 2)
	}
	label := "Open marks"
	marks, more := ending.Marks.First(p.room.running)
	for _, mark := range marks {
		p.line(label, "", plain, cutStart(mark.What, wordsWidth))
		label = ""
	}
	p.more(more, "mark", "marks")
	p.ranking("Running", ending.Running, p.room.running)
	p.more(ending.Running.Total-p.room.running, "process", "processes")
	p.listInline("Ports", plain, ending.Listening, min(p.room.problems, 3), "listener", "listeners")
	if ending.Output != "" {
		p.row("Output", "", plain, "the pipe is held by "+ending.Output, 2)
	}
	if filled := digest.FilledBy(p.r); filled != "" {
		p.row("OOM kills", humanize.Comma(int64(p.r.Totals.OOMKilled)), red, filled, 4)
	}
}

// logStop says why brood ended a job. A signal is the sender's doing, and needs no line.
func (s *screen) logStop(stopped *report.Stopped) {
	if stopped == nil || stopped.Cause == report.StoppedBySignal {
		return
	}
	words := digest.WhyStopped(stopped)
	if n := len(stopped.Marks); n > 0 {
		words += report.InMark(stopped.Marks[n-1])
	}
	s.logLine(red, "stopped the job at "+stopped.At.String()+":", words)
}
