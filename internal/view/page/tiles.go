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
	cpu := "CPU time unknown"
	if t.CPU != nil {
		cpu = t.CPU.String() + " of CPU"
	}
	p.tile("", "Processes", text.Number(t.Processes), cpu)
	p.problemTile("Leaked", t.Leaked, "in "+text.Count(len(p.r.Leaks), "tree", "trees"))
	p.problemTile(digest.DeathsTitle(p.r), p.r.DeathCount(), text.Count(t.OOMKilled, "OOM kill", "OOM kills"))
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

func (p *page) problemTile(name string, n int, note string) {
	if n == 0 {
		p.tile("", name, "0", "none seen")
		return
	}
	p.tile("failed", name, text.Number(n), note)
}

func (p *page) tile(class, name, figure, note string) {
	p.printf(`<div class="%s"><dt>%s</dt><dd><b>%s</b> <small>%s</small></dd></div>`, class, name, figure, note)
}
