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
	browsers, label := d.Browsers, "Browsers"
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
	p.ranking(digest.MarksTitle(p.r), d.Marks, min(p.room.marks, worthShowing(d.Marks)))
	p.ranking("Kept most", d.Keepers, (p.room.marks+1)/2)
}

// worthShowing counts the marks before those that grew by next to nothing, unless all did.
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
	const nameWidth, barWidth = 19, 28
	label := "At peak"
	for _, e := range entries {
		name := cutMiddle(text.Safe(e.What), nameWidth-1)
		words, share := name+strings.Repeat(" ", nameWidth-columns(name)), digest.Share(min(*e.Bytes, *peak), *peak)
		if p.Blocks {
			share = strings.TrimLeft(p.paint(cyan, bar(*e.Bytes, *peak, barWidth))+" ", " ") + p.paint(faint, share)
		}
		p.line(label, text.Bytes(*e.Bytes), plain, words+share)
		label = ""
	}
}

// ranking gives each entry one line. A detail that does not fit is left out.
func (p *page) ranking(title string, section digest.Section, n int) {
	label := title
	entries, _ := section.First(n)
	for _, e := range entries {
		if pid, ok := strings.CutPrefix(e.What, "renderer ("); ok && title == "Renderers" {
			e.What = strings.TrimSuffix(pid, ")")
		}
		words := cutStart(e.What, wordsWidth)
		room := wordsWidth - columns(words) - len(", ")
		if lead, mark, quoted := strings.Cut(e.Detail, `"`); quoted && room-len(lead) > 12 {
			words += p.paint(faint, ", "+lead+`"`+cutStart(mark, room-len(lead)-1))
		} else if !quoted {
			words += p.paint(faint, details(e, room))
		}
		p.line(label, text.MaybeBytes(e.Bytes), plain, words)
		label = ""
	}
}

// details returns the fullest continuation of an entry that fits room. A mark's
// count of leaks ends its detail, and is worth more than the rest.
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
		p.row(label, text.MaybeBytes(e.Bytes), colour, e.What, 3)
		if e.Holds != "" {
			p.row("", "", plain, e.Holds, 2)
		}
		p.note(e.Split.Words(), 1)
		p.note(e.Detail, 3)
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
		p.row(label, figure, colour, strings.TrimSuffix(e.What+", "+e.Detail, ", "), 4)
		label = ""
	}
	p.more(more, one, many)
}

func (p *page) more(n int, one, many string) {
	if n > 0 {
		p.note("and "+text.Count(n, "more "+one, "more "+many), 1)
	}
}

// problems lists what went wrong, and what brood did about it.
func (p *page) problems() {
	d, n := p.d, p.room.problems
	p.listInline(digest.DeathsTitle(p.r), red, d.Deaths, n, "death", "deaths")
	p.listWithNotes("Leaked", red, d.Leaks, n, "leaked tree", "leaked trees")
	if d.Left != nil {
		p.row("Left", text.MaybeBytes(d.Left.Bytes), yellow, d.Left.What, 2)
	}
	p.listInline("Kept", plain, d.Kept, min(n, 2), "process", "processes")
	p.listInline("Zombies", yellow, d.Zombies, min(n, 3), "zombie", "zombies")
	p.listInline("Profiles", plain, d.Profiles, min(n, 3), "profile", "profiles")
	p.listInline("Warning", yellow, d.Warnings, max(n, 3), "warning", "warnings")
}
