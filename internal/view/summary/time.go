package summary

import (
	"slices"
	"strings"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/text"
	"github.com/brood/brood/internal/view/digest"
)

// paceWidth is that of the longest pace.
const paceWidth = len(report.Starved)

func (p *page) starved() {
	finding := p.d.Starved
	if finding == nil {
		return
	}
	figure := text.Number(finding.Marks)
	if finding.Marks == 0 {
		figure = finding.Lost.String()
	}
	p.row("Starved", figure, yellow, finding.Words)
}

func (p *page) cpu() {
	caveat := digest.CPUCaveat(p.r)
	if used := p.r.Totals.CPU; used != nil {
		figure := used.String()
		if *used < 1 {
			figure = "under 1 ms"
		}
		p.row("CPU", figure, bold, digest.CPUUse(p.r))
		p.note(caveat)
	} else if caveat != "" {
		p.row("CPU", "unknown", plain, caveat)
	}
}

// tries lists tests that failed, or were retried.
func (p *page) tries(label string, colour textStyle, section digest.Section, n int) {
	entries, more := section.First(n)
	for _, e := range entries {
		p.timed(label, colour, e)
		label = ""
	}
	p.more(more, section.Noun.One, section.Noun.Many)
}

// slowest leaves out the marks that the findings have listed.
func (p *page) slowest() {
	label := "Slowest"
	var entries []digest.Entry
	for _, e := range p.d.Slowest.Entries {
		switch {
		case len(entries) == p.room[slowest] || !digest.IsSlow(e.Time):
		case p.isListed(e.What):
			if len(entries) == 0 {
				label = "Also slow"
			}
		default:
			entries = append(entries, e)
		}
	}
	// No wait is worth a line of its own, and one that is missing from some rows only would read as none.
	needsLine := func(e digest.Entry) bool {
		lines := wrap(e.What, nameWidth(e))
		return e.Pace == report.Starved && columns(lines[len(lines)-1]+", "+e.Detail) > nameWidth(e)
	}
	withWaits := !slices.ContainsFunc(entries, needsLine)
	for _, e := range entries {
		if e.Pace != report.Starved || !withWaits {
			e.Detail = e.Runs
		}
		p.timed(label, plain, e)
		label = ""
	}
}

// isListed reports whether a mark has a row as failed, retried or open.
func (p *page) isListed(name string) bool {
	has := func(section digest.Section, n int) bool {
		entries, _ := section.First(n)
		return slices.ContainsFunc(entries, func(e digest.Entry) bool { return e.What == name })
	}
	return has(p.d.Failed, p.room[failed]) || has(p.d.Retried, p.room[retried]) || has(p.d.Ending.Marks, p.room[running])
}

// quickMarks names marks that no other row shows, so that whoever has set them sees that they have arrived.
func (p *page) quickMarks() {
	const few = 3
	entries, more := p.d.Slowest.First(few)
	if len(entries) == 0 || digest.IsSlow(entries[0].Time) || p.d.Marks.Notable().Total > 0 {
		return
	}
	var names []string
	for _, e := range entries {
		names = append(names, e.What)
	}
	words := strings.Join(names, ", ")
	if more > 0 {
		words += " and " + text.Number(more) + " more"
	}
	p.row(labelFor(p.d.Slowest.Noun), text.Number(p.d.Slowest.Total), bold, words)
}

// timed adds a test or a step: its time, its pace if that is known, its name and its detail.
func (p *page) timed(label string, colour textStyle, e digest.Entry) {
	var figure string
	if e.Time != nil {
		figure = e.Time.String()
	}
	lines := p.withDetail(wrap(e.What, nameWidth(e)), e.Detail, nameWidth(e))
	if e.Pace != "" {
		pace := prefix(text.Safe(string(e.Pace)), paceWidth)
		lead := p.paint(paceStyle(e.Pace), pace) + strings.Repeat(" ", wordsWidth-nameWidth(e)-columns(pace))
		for i := range lines {
			lines[i] = lead + lines[i]
			lead = strings.Repeat(" ", wordsWidth-nameWidth(e))
		}
	}
	p.entry(label, figure, colour, lines)
}

// nameWidth is what an entry's pace leaves for its name.
func nameWidth(e digest.Entry) int {
	if e.Pace == "" {
		return wordsWidth
	}
	return wordsWidth - paceWidth - len("  ")
}

func paceStyle(pace report.Pace) textStyle {
	if pace == report.Starved {
		return yellow
	}
	return faint
}
