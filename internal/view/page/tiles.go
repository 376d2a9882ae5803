package page

import (
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/text"
	"github.com/brood/brood/internal/view/digest"
)

// tiles writes the totals. They hold no name, so nothing needs escaping.
func (p *page) tiles() {
	t := p.r.Totals
	p.printf(`<dl class="tiles">`)
	p.peakTile()
	p.limitTile()
	p.tile("", "RSS peak", text.MaybeBytes(t.PeakRSSBytes), "repeats shared pages")
	if p.r.Job.Open {
		p.tile("", "Private now", text.MaybeBytes(t.PrivateBytes), digest.Now(p.r))
	}
	p.cpuTile()
	p.testTile()
	p.processTiles()
	p.printf("</dl>\n")
}

func (p *page) peakTile() {
	peak, at := p.r.Headline()
	note := digest.UpperBound(p.r)
	if split := digest.SplitPeak(p.r); split != nil {
		note = split.String()
	}
	if wide := digest.WideRange(p.r); wide != nil {
		note += "<br>anywhere from " + wide.String()
	}
	if t := p.r.Totals; digest.PrivatePeakDiffers(p.r) {
		note += "<br>" + text.MaybeBytes(t.PeakPrivateBytes) + " private alone" + report.At(t.PeakAt)
	}
	p.tile("lead", digest.PeakTitle(p.r)+report.At(at), text.MaybeBytes(peak), note)
}

func (p *page) limitTile() {
	limit := digest.Limit(p.r)
	if limit == nil {
		return
	}
	note := "the peak is unknown"
	if peak, _ := p.r.Headline(); peak != nil {
		note = "the peak is " + digest.Share(*peak, *limit)
	}
	if rest := digest.RestOfLimit(p.r); rest != "" {
		note += ", " + rest
	}
	p.tile("limit", "Cgroup limit", text.Bytes(*limit), note)
}

func (p *page) cpuTile() {
	t := p.r.Totals
	if t.CPU == nil {
		p.tile("", "CPU time", "unknown", "")
		return
	}
	var note string
	if t.CPUWait != nil {
		note = threadsWaited(*t.CPUWait)
	}
	p.tile("", "CPU time", t.CPU.String(), note)
}

func (p *page) testTile() {
	tally := p.d.Tally
	if tally.Tests == 0 {
		return
	}
	if tally.Failed == 0 {
		p.tile("", digest.Capitalise(tally.Noun.Many), text.Number(tally.Tests), tally.String())
		return
	}
	ran := "of " + text.Number(tally.Tests-tally.Skipped) + " that ran"
	p.tile("failed", "Failed "+tally.Noun.Many, text.Number(tally.Failed), ran)
}

// processTiles gives leaks and deaths a tile only if there are any.
func (p *page) processTiles() {
	t, deaths := p.r.Totals, p.r.DeathCount()
	var note string
	isHealthy := deaths == 0 && !digest.DiedOfSignal(p.r)
	switch {
	case t.Leaked == 0 && isHealthy:
		note = "no leak or crash seen"
	case t.Leaked == 0:
		note = "no leak seen"
	case isHealthy:
		note = "no crash seen"
	}
	p.tile("", "Processes", text.Number(t.Processes), note)
	if t.Leaked > 0 {
		p.tile("failed", "Leaked", text.Number(t.Leaked), leakTotal(p.r.Leaks))
	}
	if deaths > 0 {
		p.tile("failed", digest.DeathsTitle(p.r), text.Number(deaths), text.Count(t.OOMKilled, "OOM kill", "OOM kills"))
	}
}

func (p *page) tile(class, name, figure, note string) {
	p.printf(`<div class="%s"><dt>%s</dt><dd><b>%s</b> <small>%s</small></dd></div>`, class, name, figure, note)
}
