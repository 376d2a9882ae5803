package summary

import (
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
	unknown := digest.UnknownWait(p.r)
	if used := p.r.Totals.CPU; used != nil {
		figure := used.String()
		if *used < 1 {
			figure = "under 1 ms"
		}
		p.row("CPU", figure, bold, digest.CPUUse(p.r))
		p.note(unknown)
	} else if unknown != "" {
		p.row("CPU", "unknown", plain, unknown)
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

func (p *page) slowest() {
	label := "Slowest"
	entries, _ := p.d.Slowest.First(p.room[slowest])
	for _, e := range entries {
		if !digest.IsSlow(e.Time) {
			return
		}
		// The pace says enough of the others. No detail is worth a line of its own.
		lines := wrap(e.What, nameWidth(e))
		if e.Pace != report.Starved || columns(lines[len(lines)-1]+", "+e.Detail) > nameWidth(e) {
			e.Detail = ""
		}
		p.timed(label, plain, e)
		label = ""
	}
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
