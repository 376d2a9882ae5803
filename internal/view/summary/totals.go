package summary

import (
	"strings"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/text"
	"github.com/brood/brood/internal/view/digest"
)

func (p *page) totals() {
	p.peaks()
	p.limit()
	if p.r.Job.Open {
		p.row("Now", text.MaybeBytes(p.r.Totals.PrivateBytes), bold, "private, "+digest.Now(p.r))
	}
	p.cpu()
	p.processes()
	switch outcomes := p.d.Tally.String(); {
	case p.room[tally] == 0:
	case outcomes != "":
		p.row(digest.Capitalise(p.d.Tally.Noun.Many), text.Number(p.d.Tally.Tests), bold, outcomes)
	default:
		p.quickMarks()
	}
	if words := digest.Workers(p.r); words != "" {
		p.row("Workers", "", plain, words)
	}
}

func (p *page) peaks() {
	t := p.r.Totals
	peak, at := p.r.Headline()
	words := "private" + report.At(at)
	if split := digest.SplitPeak(p.r); peak == nil {
		words = ""
	} else if split.IsAllPrivate() {
		words = strings.TrimLeft(report.At(at)+", all private", ", ")
	} else if split != nil {
		words = strings.TrimLeft(report.At(at)+": ", ": ") + split.String()
	} else if t.PeakPrivateUpperBytes != nil {
		words += " (" + digest.UpperBound(p.r) + " with copy-on-write)"
	}
	p.row("Peak", text.MaybeBytes(peak), strong, words)
	p.remark(yellow, digest.ShortCaveat(p.r))
	if p.Blocks && p.room[chart] > 0 && digest.IsNotable(peak) {
		p.remark(cyan, sparkline(p.r, wordsWidth))
	}
	if p.room[otherPeaks] == 0 || t.PeakRSSBytes == nil {
		return
	}
	if digest.PrivatePeakDiffers(p.r) {
		p.line("", text.MaybeBytes(t.PeakPrivateBytes), plain, "private alone"+report.At(t.PeakAt))
	}
	rss := "RSS" + p.paint(faint, ", which counts a shared page in every process")
	p.line("", text.MaybeBytes(t.PeakRSSBytes), plain, rss)
}

func (p *page) limit() {
	limit := digest.Limit(p.r)
	// The row of the OOM kills has the limit already.
	if limit == nil || p.r.Totals.OOMKilled > 0 {
		return
	}
	words := "for the cgroup"
	colour := plain
	peak, _ := p.r.Headline()
	if peak != nil {
		words += "; the " + digest.PeakName(p.r) + " is " + digest.Share(*peak, *limit) + " of it"
		if *peak >= *limit-*limit/10 {
			colour = yellow
		}
	}
	p.row("Limit", text.Bytes(*limit), colour, words)
	if peak == nil || colour == yellow || *peak >= *limit/4 && p.room[otherPeaks] > 0 {
		p.note(digest.RestOfLimit(p.r))
	}
}

func (p *page) processes() {
	t := p.r.Totals
	deaths := digest.NoDeaths(p.r)
	if n := p.r.DeathCount(); n > 0 {
		deaths = text.Number(n) + " " + strings.ToLower(digest.DeathsTitle(p.r))
	}
	words := strings.TrimSuffix(leakCount(p.r)+", "+deaths, ", ")
	if words == "no leak seen, no crash seen" {
		words = "no leak or crash seen"
	}
	if t.OOMKilled > 0 {
		words += " (" + countOrNone(t.OOMKilled, "OOM-killed") + ")"
	}
	p.row("Processes", text.Number(t.Processes), bold, words)
}

// leakCount says "none" only if nothing can have leaked unseen.
func leakCount(r *report.Report) string {
	switch {
	case r.Totals.Leaked > 0:
	case r.LeakedContainer() != nil:
		return "a container leaked"
	case !r.Evidence.Complete || r.Job.UncountedWork() != "" || r.UnconfirmedContainer() != nil:
		return "no leak seen"
	}
	return countOrNone(r.Totals.Leaked, "leaked")
}

func countOrNone(n int, verb string) string {
	if n == 0 {
		return "none " + verb
	}
	return text.Number(n) + " " + verb
}
