package markdown

import (
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/text"
	"github.com/brood/brood/internal/view/digest"
)

func (d *document) totals(r *report.Report) {
	var headings, row []string
	add := func(heading, cell string) {
		headings = append(headings, heading)
		row = append(row, cell)
	}
	t := r.Totals
	peak, at := r.Headline()
	add(digest.PeakTitle(r)+":", "**"+text.MaybeBytes(peak)+"**"+report.At(at))
	if split := digest.SplitPeak(r); split != nil {
		private, shared := splitHeadings(split)
		add(private, text.MaybeBytes(split.Private))
		add(shared, text.MaybeBytes(split.Shared))
	} else {
		add("At most:", text.MaybeBytes(t.PeakPrivateUpperBytes))
	}
	if digest.PrivatePeakDiffers(r) {
		add("Private peak:", text.MaybeBytes(t.PeakPrivateBytes)+report.At(t.PeakAt))
	}
	add("RSS peak:", text.MaybeBytes(t.PeakRSSBytes))
	if limit := digest.Limit(r); limit != nil {
		add("Cgroup limit:", text.Bytes(*limit))
	}
	if r.Job.Open {
		add("Now:", text.MaybeBytes(t.PrivateBytes)+" private, "+digest.Now(r))
	}
	if t.CPU != nil {
		add("CPU:", t.CPU.String())
	}
	add("Processes:", text.Number(t.Processes))
	add("Leaked:", text.Number(t.Leaked))
	switch deaths := r.DeathCount(); {
	case deaths > 0, digest.NoDeaths(r) == digest.NoneCrashed:
		add(digest.DeathsTitle(r)+":", text.Number(deaths))
	case !digest.DiedOfSignal(r):
		add("Crashed:", "none seen")
	}
	d.table(headings, [][]string{row})
}

// notes adds what the table of totals cannot say.
func (d *document) notes(r *report.Report, digested *digest.Digest) {
	if caveat := digest.Caveat(r); caveat != "" {
		d.block("**Memory:** %s.", escape(caveat))
	}
	if rest := digest.RestOfLimit(r); rest != "" && r.Totals.OOMKilled == 0 {
		d.block("**Against the limit:** the job's memory, %s.", rest)
	}
	if use := digest.CPUUse(r); use != "" {
		d.block("**CPU:** %s.", use)
	}
	if caveat := digest.CPUCaveat(r); caveat != "" {
		d.block("%s.", escape(digest.Capitalise(caveat)))
	}
	if words := digested.Tally.String(); words != "" {
		d.block("**%s:** %s.", digest.Capitalise(digested.Tally.Noun.Many), words)
	}
	if words := digest.Workers(r); words != "" {
		d.block("**Workers:** %s.", words)
	}
	if left := digested.Left; left != nil {
		d.block("**Left:** %s %s.", text.MaybeBytes(left.Bytes), left.What)
	}
}
