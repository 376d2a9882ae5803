package summary

import (
	"strings"

	"github.com/brood/brood/internal/text"
	"github.com/brood/brood/internal/view/digest"
)

// memoryUse shows which roles, browsers, processes and marks held the memory.
func (p *page) memoryUse() {
	d := p.d
	p.roles()
	browsers, label := d.Browsers, "Browsers"
	if browsers.Total == 1 {
		label = "Browser"
	} else if browsers.Total > p.room.browsers {
		browsers = d.Programs
	}
	p.listWithNotes(label, plain, browsers, p.room.browsers, "browser program", "browser programs")
	if d.Renderers.Total > 0 {
		p.ranking("Renderers", d.Renderers, p.room.heaviest)
	} else {
		p.ranking("Heaviest", d.Processes, p.room.heaviest)
	}
	p.ranking("Marks", d.Marks, p.room.marks)
}

func (p *page) roles() {
	if p.d.Roles.Total < 2 || p.room.roles == 0 {
		return
	}
	const nameWidth = 11
	label := "At peak"
	entries, _ := p.d.Roles.First(p.room.roles)
	for _, e := range entries {
		name := cutMiddle(text.Safe(e.What), nameWidth-1)
		words := name + strings.Repeat(" ", nameWidth-columns(name))
		if peak := *p.r.Totals.PeakPrivateBytes; peak > 0 && p.Blocks {
			words += p.paint(cyan, bar(*e.Bytes, peak, 34)) + " " + p.paint(faint, digest.Share(min(*e.Bytes, peak), peak))
		} else if peak > 0 {
			words += digest.Share(min(*e.Bytes, peak), peak)
		}
		p.line(label, text.Bytes(*e.Bytes), plain, words)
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
		} else if !quoted && e.Detail != "" && len(e.Detail) <= room {
			words += p.paint(faint, ", "+text.Safe(e.Detail))
		}
		p.line(label, text.MaybeBytes(e.Bytes), plain, words)
		label = ""
	}
}

// listWithNotes shows each entry with its detail on the lines below it.
func (p *page) listWithNotes(label string, colour textStyle, section digest.Section, n int, one, many string) {
	entries, more := section.First(n)
	for _, e := range entries {
		p.row(label, text.MaybeBytes(e.Bytes), colour, e.What, 3)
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
	p.listInline("Crashed", red, d.Crashes, n, "crash", "crashes")
	p.listWithNotes("Leaked", red, d.Leaks, n, "leaked tree", "leaked trees")
	p.listInline("Kept", plain, d.Kept, min(n, 2), "process", "processes")
	p.listInline("Zombies", yellow, d.Zombies, min(n, 3), "zombie", "zombies")
	p.listInline("Profiles", plain, d.Profiles, min(n, 3), "profile", "profiles")
	p.listInline("Warning", yellow, d.Warnings, max(n, 3), "warning", "warnings")
}
