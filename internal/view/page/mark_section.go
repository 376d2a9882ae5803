package page

import (
	"cmp"
	"html"
	"maps"
	"slices"
	"strings"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/text"
	"github.com/brood/brood/internal/view/digest"
)

// markSection writes the table of marks. Scripts replace its rows.
func (p *page) markSection() {
	t := p.marks
	if len(t.Names) == 0 {
		return
	}
	p.printf(`<section id="marks"><h2>%s</h2>`, digest.Capitalise(t.noun.Many))
	p.printf(`<div class="tools with-script" hidden><input id="mark-search" type="search" aria-label="Search the %[1]s"
 autocomplete="off" spellcheck="false" placeholder="Search by name, outcome or pace  ( t )">
<span id="mark-filters" role="group" aria-label="Show only"></span></div>`, t.noun.Many)
	rows := t.notable()
	p.printf(`<p class="hint without-script">%s</p>`, t.counts(len(rows)))
	p.markRows(rows)
	p.printf(`<div class="tools pager with-script" hidden><span id="mark-found" class="hint" role="status"></span>
<button id="mark-previous" type="button">Previous</button><button id="mark-next" type="button">Next</button></div>`)
	p.printf("<p class=\"hint\" id=\"mark-notes\">%s</p></section>\n", escape(p.markNotes()))
}

func (p *page) markRows(rows []int) {
	t := p.marks
	columns := slices.DeleteFunc(slices.Clone(t.Columns), func(c *column) bool { return c.InDetail || !c.IsKnown })
	p.printf(`<table cellpadding="4"><thead><tr><th align="left" data-key="name">%s</th>`, digest.Capitalise(t.noun.One))
	for _, c := range columns {
		p.printf(`<th align="right" class="%s" data-key="%s" title="%s">%s</th>`, c.Unit, c.Key, escape(c.Help), c.Title)
	}
	p.printf("</tr></thead>\n<tbody id=\"mark-rows\">\n")
	for _, row := range rows {
		k := t.Kinds[int(t.Kind[row])]
		p.printf("<tr><td>%s <small>%s</small></td>", html.EscapeString(t.Names[row]), k.Tag)
		for _, c := range columns {
			p.printf(`<td align="right" nowrap class="%s" data-title="%s">%s</td>`, c.Unit, c.Title, c.cell(row, k))
		}
		p.printf("</tr>\n")
	}
	p.printf("</tbody></table>")
}

// notableRows is how many marks each ranking and each filter adds to the table that needs no scripts.
const notableRows = 15

// notable returns the marks that lead a ranking or match a filter, in the table's first order.
func (t *markTable) notable() []int {
	chosen := map[int]bool{}
	first := t.highestFirst(t.SortBy)
	choose := func(compare func(a, b int) int, matches func(row int) bool) {
		for _, row := range t.leaders(compare, matches) {
			chosen[row] = true
		}
	}
	choose(first, func(int) bool { return true })
	for _, key := range []string{"grew", "kept"} {
		if c := t.column(key); c.IsKnown {
			choose(t.highestFirst(key), func(row int) bool { return c.Values[row] > 0 })
		}
	}
	for bit := range t.Filters {
		choose(first, func(row int) bool { return int(t.Flags[row])&(1<<bit) != 0 })
	}
	return slices.SortedFunc(maps.Keys(chosen), first)
}

// highestFirst compares rows by a column. Unknown figures come last.
func (t *markTable) highestFirst(key string) func(a, b int) int {
	if key == "" || !t.column(key).IsKnown {
		return cmp.Compare[int]
	}
	values := t.column(key).Values
	return func(a, b int) int { return cmp.Or(cmp.Compare(values[b], values[a]), a-b) }
}

// leaders returns the first rows that match, without sorting them all.
func (t *markTable) leaders(compare func(a, b int) int, matches func(row int) bool) []int {
	var top []int
	for row := range t.Names {
		if !matches(row) {
			continue
		}
		if at, _ := slices.BinarySearchFunc(top, row, compare); at < notableRows {
			top = slices.Insert(top[:min(len(top), notableRows-1)], at, row)
		}
	}
	return top
}

// counts says how many marks there are, and which of them the table shows without scripts.
func (t *markTable) counts(shown int) string {
	words := text.Number(len(t.Names)) + " in all"
	for _, f := range t.Filters {
		if f.Count > 0 {
			words += ", " + text.Number(f.Count) + " " + f.Name
		}
	}
	if shown < len(t.Names) {
		words += ". These " + text.Number(shown) + " lead in time, memory or trouble"
	}
	return words + "."
}

// markNotes says what the table's memory covers, and which of its figures the report lacks.
func (p *page) markNotes() string {
	t := p.marks
	covers := "The figures of a " + t.noun.One + " cover only its own worker and the processes below that"
	if peak, _ := p.r.Headline(); peak != nil {
		covers += ". The job's " + digest.PeakName(p.r) + " of " + text.Bytes(*peak) + " covers all of its processes"
	}
	notes := []string{covers}
	isPrivateOnly := func(m report.Mark) bool { return m.PeakMemoryBytes == nil && m.PeakPrivateBytes != nil }
	if slices.ContainsFunc(p.r.Marks, isPrivateOnly) {
		notes = append(notes, "A worker's peak leaves out shared memory where that is unknown")
	}
	if words := digest.UnknownKept(p.r); words != "" {
		notes = append(notes, digest.Capitalise(words))
	}
	hasTests := slices.ContainsFunc(p.r.Marks, func(m report.Mark) bool { return m.Kind == report.TestMark })
	var lacking []string
	for _, c := range t.Columns {
		if !c.IsKnown && !c.InDetail && (hasTests || !c.OnlyTests) {
			lacking = append(lacking, c.Title)
		}
	}
	if len(lacking) > 0 {
		notes = append(notes, "Unknown in this report: "+strings.Join(lacking, ", "))
	}
	return strings.Join(notes, ". ") + "."
}
