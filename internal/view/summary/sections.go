package summary

import (
	"slices"
	"strings"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/text"
	"github.com/brood/brood/internal/view/digest"
)

// rankings shows which tests took the time, and which roles, browsers, processes and marks held the memory.
func (p *page) rankings() {
	d := p.d
	p.slowest()
	p.breakdown()
	p.browsers()
	p.listInline("Containers", plain, d.Containers, max(p.room[heaviest], 1), "container", "containers")
	if d.Renderers.Total > 0 {
		p.ranking("Renderers", d.Renderers, p.room[heaviest])
	} else if p.r.Totals.Processes > 1 {
		p.ranking("Heaviest", d.Processes.Notable(), p.room[heaviest])
	}
	p.ranking(p.marksLabel(), d.Marks.Notable(), p.room[grewMost])
	p.ranking("Kept most", d.KeptMost, p.room[keptMost])
	if unknown := digest.UnknownKept(p.r); unknown != "" && p.room[keptMost] > 0 {
		p.note(unknown)
	}
}

func (p *page) browsers() {
	n := p.room[browsers]
	section, label := p.d.Browsers, "Browsers"
	switch {
	case n == 0:
		return
	case section.Total == 1:
		label = "Browser"
	case section.Total > n:
		section = p.d.Programs
	}
	if p.room[browserNotes] == 0 {
		section.Entries = slices.Clone(section.Entries)
		for i, e := range section.Entries {
			section.Entries[i] = digest.Entry{Bytes: e.Bytes, What: e.What}
		}
	}
	p.listWithNotes(label, plain, section, n, "browser program", "browser programs")
}

func (p *page) marksLabel() string {
	if p.r.HasGrowth() {
		return "Grew most"
	}
	return labelFor(p.d.Marks.Noun)
}

func labelFor(noun report.Noun) string {
	if len(noun.Many) <= labelWidth {
		return digest.Capitalise(noun.Many)
	}
	return "Marks"
}

// ranking lists the first n entries of a section. A detail that has only figures is left out
// where it does not fit on the entry's last line.
func (p *page) ranking(title string, section digest.Section, n int) {
	label := title
	entries, _ := section.First(n)
	for _, e := range entries {
		if pid, ok := strings.CutPrefix(e.What, "renderer ("); ok && title == "Renderers" {
			e.What = strings.TrimSuffix(pid, ")")
		}
		lines := wrap(e.What, wordsWidth)
		last := &lines[len(lines)-1]
		// A detail that names a mark, or qualifies the figure, is never left out.
		if strings.Contains(e.Detail, `"`) || title == "Kept most" {
			lines = p.withDetail(lines, e.Detail, wordsWidth)
		} else {
			*last += p.paint(faint, details(e, wordsWidth-columns(*last)-len(", ")))
		}
		p.entry(label, text.MaybeBytes(e.Bytes), plain, lines)
		label = ""
	}
}

// withDetail adds a faint detail to the last of a name's lines, or else below it.
func (p *page) withDetail(lines []string, detail string, width int) []string {
	last := &lines[len(lines)-1]
	switch {
	case detail == "":
	case columns(*last+", "+text.Safe(detail)) <= width:
		*last += p.paint(faint, ", "+text.Safe(detail))
	default:
		for _, line := range wrap(detail, width) {
			lines = append(lines, p.paint(faint, line))
		}
	}
	return lines
}

// entry adds one entry of a ranking, whose lines are already safe and fit.
func (p *page) entry(label, figure string, colour textStyle, lines []string) {
	p.line(label, figure, colour, lines[0])
	for _, line := range lines[1:] {
		p.line("", "", plain, line)
	}
	// Three lines hold a usual name with its detail.
	p.overlong += max(len(lines)-3, 0)
}

// details returns as much of an entry's shared memory and detail as fits in room columns.
// A mark's count of leaks, which ends its detail, is the last thing to be left out.
func details(e digest.Entry, room int) string {
	shared := e.Split.SharedWords()
	first, _, _ := strings.Cut(e.Detail, ", ")
	end := strings.TrimPrefix(e.Detail[strings.LastIndexByte(e.Detail, ',')+1:], " ")
	if !strings.HasSuffix(end, " leaked") {
		end = first
	}
	for _, parts := range [][2]string{{shared, e.Detail}, {shared, end}, {e.Detail}, {end}} {
		if words := strings.Trim(parts[0]+", "+parts[1], ", "); words != "" && len(words) <= room {
			return ", " + text.Safe(words)
		}
	}
	return ""
}

// listWithNotes shows each entry with its detail on the lines below it.
func (p *page) listWithNotes(label string, colour textStyle, section digest.Section, n int, one, many string) {
	entries, more := section.First(n)
	for _, e := range entries {
		p.row(label, text.MaybeBytes(e.Bytes), colour, e.What)
		if e.Holds != "" {
			p.row("", "", plain, e.Holds)
		}
		p.note(e.Split.Words())
		p.note(e.Detail)
		label = ""
	}
	p.more(more, one, many)
}

// listInline shows each entry and its detail as one sentence.
func (p *page) listInline(label string, colour textStyle, section digest.Section, n int, one, many string) {
	entries, more := section.First(n)
	for _, e := range entries {
		var figure string
		if e.Bytes != nil {
			figure = text.Bytes(*e.Bytes)
		}
		p.row(label, figure, colour, strings.TrimSuffix(e.What+", "+e.Detail, ", "))
		label = ""
	}
	p.more(more, one, many)
}

func (p *page) more(n int, one, many string) {
	if n > 0 {
		p.note("and " + text.Count(n, "more "+one, "more "+many))
	}
}
