package summary

import (
	"slices"
	"strings"

	"github.com/brood/brood/internal/text"
	"github.com/brood/brood/internal/view/digest"
)

// memoryUse shows which roles, browsers, processes and marks held the memory.
func (p *page) memoryUse() {
	d := p.d
	p.breakdown()
	browsers := d.Browsers
	label := "Browsers"
	if browsers.Total == 1 {
		label = "Browser"
	} else if browsers.Total > p.room.browsers {
		browsers = d.Programs
	}
	if p.room.browsers > 0 {
		p.listWithNotes(label, plain, browsers, p.room.browsers, "browser program", "browser programs")
	}
	p.listInline("Containers", plain, d.Containers, max(p.room.heaviest, 1), "container", "containers")
	if d.Renderers.Total > 0 {
		p.ranking("Renderers", d.Renderers, p.room.heaviest)
	} else {
		p.ranking("Heaviest", d.Processes, p.room.heaviest)
	}
	p.ranking(p.marksLabel(), d.Marks, min(p.room.marks, worthShowing(d.Marks)))
	p.ranking("Kept most", d.KeptMost, (p.room.marks+1)/2)
	p.note(digest.UnknownKept(p.r))
}

func (p *page) marksLabel() string {
	if p.r.HasGrowth() {
		return "Grew most"
	}
	if noun := p.d.Marks.Noun.Many; len(noun) <= labelWidth {
		return digest.Capitalise(noun)
	}
	return "Marks"
}

// worthShowing counts the leading marks that have 1 MiB or more. If none has, it counts them all.
func worthShowing(marks digest.Section) int {
	isSmall := func(e digest.Entry) bool { return e.Bytes != nil && *e.Bytes < 1<<20 }
	if first := slices.IndexFunc(marks.Entries, isSmall); first > 0 {
		return first
	}
	return len(marks.Entries)
}

// breakdown shows what the peak was made of, unless it was all of one kind.
func (p *page) breakdown() {
	peak, _ := p.r.Headline()
	entries := p.d.Kinds.Fit(p.room.kinds).Entries
	if p.room.kinds == 0 || len(entries) < 2 || *peak == 0 {
		return
	}
	// Long names take their room from the bars.
	const minNameWidth, maxNameWidth, shareWidth = 18, 36, len(" under 1%")
	nameWidth := minNameWidth
	for _, e := range entries {
		nameWidth = min(max(nameWidth, columns(text.Safe(e.What))), maxNameWidth)
	}
	label := "At peak"
	for _, e := range entries {
		share := digest.Share(min(*e.Bytes, *peak), *peak)
		if p.Blocks {
			drawn := bar(*e.Bytes, *peak, wordsWidth-nameWidth-1-shareWidth)
			share = strings.TrimLeft(p.paint(cyan, drawn)+" ", " ") + p.paint(faint, share)
		}
		name := wrap(e.What, nameWidth)
		name[0] += strings.Repeat(" ", nameWidth+1-columns(name[0])) + share
		p.entry(label, e.Bytes, name)
		label = ""
	}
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
		room := wordsWidth - columns(*last) - len(", ")
		switch detail := text.Safe(e.Detail); {
		case detail == "" || !strings.Contains(detail, `"`) && title != "Kept most":
			*last += p.paint(faint, details(e, room))
		case columns(detail) <= room:
			*last += p.paint(faint, ", "+detail)
		default: // The detail names a mark, or qualifies the figure.
			for _, part := range wrap(detail, wordsWidth) {
				lines = append(lines, p.paint(faint, part))
			}
		}
		p.entry(label, e.Bytes, lines)
		label = ""
	}
}

// entry adds one entry of a ranking, whose lines are already safe and fit.
func (p *page) entry(label string, size *uint64, lines []string) {
	p.line(label, text.MaybeBytes(size), plain, lines[0])
	for _, line := range lines[1:] {
		p.line("", "", plain, line)
		p.wrappedLines++
	}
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

// problems lists what went wrong, and what brood did about it.
func (p *page) problems() {
	d := p.d
	n := p.room.problems
	p.listInline(digest.DeathsTitle(p.r), red, d.Deaths, n, "death", "deaths")
	p.listWithNotes("Leaked", red, d.Leaks, n, "leaked tree", "leaked trees")
	if d.Left != nil {
		p.row("Left", text.MaybeBytes(d.Left.Bytes), yellow, d.Left.What)
	}
	p.listInline("Kept", plain, d.Kept, min(n, 2), "process", "processes")
	p.listInline("Zombies", yellow, d.Zombies, min(n, 3), "zombie", "zombies")
	p.listInline("Profiles", plain, d.Profiles, min(n, 3), "profile", "profiles")
	p.listInline("Warning", yellow, d.Warnings, max(n, 3), "warning", "warnings")
}
