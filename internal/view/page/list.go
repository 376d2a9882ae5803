package page

import (
	"fmt"
	"slices"
	"strings"

	"github.com/brood/brood/internal/text"
	"github.com/brood/brood/internal/view/digest"
)

// list is a section of the digest as a card.
type list struct {
	digest.Section
	// title and hint are HTML. The hint says what the sizes are.
	id, title, hint string
	layout          layout
	// more returns a further line for the entry with an index, or "". It may be nil.
	more func(i int) string
}

// layout is how a list shows its entries. Its value is the list's classes in the style sheet.
type layout string

const (
	withBars  layout = "bars"            // a size, a bar, and the words on one line
	twoLines  layout = "stacked"         // a size, and the detail below the words
	asProblem layout = "stacked problem" // the same in red
	noSizes   layout = "stacked no-sizes"
)

// shownRows are visible at first, and the rest of a list on request.
const shownRows = 6

func (p *page) list(l list) {
	if len(l.Entries) == 0 {
		return
	}
	p.printf(`<section id="%s" class="%s"><h2>%s</h2>`, l.id, l.layout, l.title)
	if l.hint != "" {
		p.printf(`<p class="hint">%s</p>`, l.hint)
	}
	first, more := l.First(shownRows)
	p.rows(l, 0, len(first))
	if rest := len(l.Entries) - len(first); rest > 0 {
		p.printf("<details><summary>%s more</summary>", text.Number(more))
		p.rows(l, len(first), len(l.Entries))
		if more > rest {
			p.printf(`<p class="hint">The JSON report has the other %s.</p>`, text.Number(more-rest))
		}
		p.printf("</details>")
	}
	p.printf("</section>\n")
}

func (p *page) rows(l list, from, to int) {
	p.printf("<table cellpadding=\"4\">\n")
	for i := from; i < to; i++ {
		e := l.Entries[i]
		p.printf("<tr>")
		if l.layout != noSizes {
			p.printf(`<td class="size" align="right" nowrap>%s</td>`, text.MaybeBytes(e.Bytes))
		}
		if l.layout == withBars {
			p.bar(e.Bytes, l.Entries[0].Bytes)
		}
		what := escape(e.What)
		if position := p.index.Position(e.Process); position >= 0 {
			what = fmt.Sprintf(`<a href="#processes" data-process="%d">%s</a>`, position, what)
		}
		if e.Holds != "" {
			what += ", <b>" + e.Holds + "</b>"
		}
		p.printf("<td>%s <small>%s</small>", what, escape(e.Detail))
		further := []string{e.Split.Words()}
		if l.more != nil {
			further = append(further, l.more(i))
		}
		if further = slices.DeleteFunc(further, func(s string) bool { return s == "" }); len(further) > 0 {
			p.printf(` <div><small>%s</small></div>`, escape(strings.Join(further, " · ")))
		}
		p.printf("</td></tr>\n")
	}
	p.printf("</table>")
}

func (p *page) bar(size, heaviest *uint64) {
	var share float64
	if size != nil && heaviest != nil {
		share = float64(*size) / float64(max(*heaviest, *size, 1))
	}
	p.printf(`<td class="share"><svg aria-hidden="true" width="72" height="9" fill="%s">`, lightColour("renderer"))
	p.printf(`<rect width="%.1f%%" height="100%%" rx="2"/></svg></td>`, 100*share)
}
