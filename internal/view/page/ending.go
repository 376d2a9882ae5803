package page

import (
	"github.com/brood/brood/internal/text"
	"github.com/brood/brood/internal/view/digest"
)

// ending says why a job did not run to its end, and gives its state at that moment.
func (p *page) ending() {
	job := p.r.Job
	ending := p.d.Ending
	if job.Stopped != nil {
		p.notice("failed", "Stopped at "+job.Stopped.At.String()+":", digest.WhyStopped(job.Stopped))
	}
	if job.Open {
		p.notice("unproven", "Open at "+job.Duration.String()+":", digest.WhyOpen)
	}
	if hang := digest.Hang(p.r); hang != "" {
		p.notice("failed", "Hang:", hang)
	}
	if filled := digest.FilledBy(p.r); filled != "" {
		p.notice("failed", text.Count(p.r.Totals.OOMKilled, "OOM kill", "OOM kills")+":", filled)
	}
	if ending.Marks.Total+ending.Running.Total == 0 {
		return
	}
	p.printf(`<div class="columns ending">`)
	p.table("open-marks", "Open "+ending.Marks.Noun.Many, ending.Marks, noSizes)
	p.table("running", "Running then", ending.Running, withBars)
	p.table("ports", "Ports", ending.Listening, noSizes)
	p.printf("</div>\n")
	if ending.Output != "" {
		p.notice("", "The output pipe", "is held by "+ending.Output)
	}
}
