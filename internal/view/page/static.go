package page

import (
	"fmt"
	"html"
	"strings"

	"github.com/brood/brood/internal/report"
)

// A server that forbids scripts forbids styles too, as Jenkins does. So the timeline that stands in there is SVG
// with its colours in attributes. Its lengths are in the units of the view box.
const (
	staticWidth, staticLeft  = 960.0, 70.0
	legendColumns, legendRow = 6, 18
	// A column of the legend has room for about so many characters.
	legendColumnWidth, legendColumnRunes = 148, 20
	// hatched is the fill of what is starved, so that it differs from the rest by more than its colour.
	hatched = "hatched"
)

// drawing collects the parts of that timeline from the top down.
type drawing struct {
	strings.Builder
	end report.Millis
	// top is where the next part begins.
	top float64
}

// staticTimeline draws the whole job. Scripts replace it.
func (p *page) staticTimeline() {
	// The axis has four steps, and its labels have no fractions of a millisecond.
	d := &drawing{end: max(p.r.Job.Duration, 4)}
	for _, l := range p.lanes {
		d.end = max(d.end, l.spans[len(l.spans)-1].Ended)
	}
	if at := p.cpu.At; len(at) > 0 {
		d.end = max(d.end, report.Millis(at[len(at)-1]))
	}
	if at := p.memory.At; len(p.memory.Series) > 0 {
		d.end = max(d.end, at[len(at)-1])
		d.memory(p.memoryTitle(), p.memory)
	}
	if len(p.cpu.At) > 0 {
		d.cpu(p.cpu)
	}
	if len(p.lanes) > 0 {
		d.lanes(p.lanes, p.marks)
	}
	for quarter, anchor := range []string{"start", "middle", "middle", "middle", "end"} {
		at := d.end / 4 * report.Millis(quarter)
		d.label(d.x(at), d.top+6, anchor, "faint", at.String())
	}
	p.printf(`<svg class="without-script" id="static-chart" role="img" aria-label="Timeline of the job"`)
	p.printf(` width="100%%" viewBox="0 0 %v %v" font-size="12">`, staticWidth, d.top+12)
	p.printf(`<pattern id="%s" width="6" height="6" patternUnits="userSpaceOnUse" patternTransform="rotate(45)">`, hatched)
	p.printf(`<path d="M0 0H6V6H0Z" fill="%s"/><path d="M0 0H2V6H0Z" fill="%s"/></pattern>`,
		lightColour("starved"), lightColour("hatch"))
	p.printf("<rect width=\"100%%\" height=\"100%%\" fill=\"%s\"/>%s</svg>\n", lightColour("card"), d.String())
}

func (d *drawing) x(at report.Millis) float64 {
	return staticLeft + (staticWidth-staticLeft)*float64(max(at, 0)/d.end)
}

// label writes words that are safe already, but for HTML.
func (d *drawing) label(x, y float64, anchor, colour, words string) {
	fmt.Fprintf(d, `<text x="%.0f" y="%.0f" text-anchor="%s" fill="%s">%s</text>`,
		x, y, anchor, lightColour(colour), html.EscapeString(words))
}

func (d *drawing) fill(path, colour string) {
	paint := lightColour(colour)
	if colour == hatched {
		paint = "url(#" + hatched + ")"
	}
	fmt.Fprintf(d, `<path d="%s" fill="%s"/>`, path, paint)
}

// gridLine draws a line of a chart's scale with its value.
func (d *drawing) gridLine(y float64, value string) {
	fmt.Fprintf(d, `<path d="M%v %.1fH%v" stroke="%s"/>`, staticLeft, y, staticWidth, lightColour("line"))
	d.label(staticLeft-6, y+4, "end", "faint", value)
}

// rule draws a limit.
func (d *drawing) rule(y float64, colour, words string) {
	fmt.Fprintf(d, `<path d="M%v %.1fH%v" stroke="%s" stroke-dasharray="4 3"/>`,
		staticLeft, y, staticWidth, lightColour(colour))
	d.label(staticLeft+6, y-5, "start", colour, words)
}

// band fills a chart from its base up to a height that changes at each of n moments.
func (d *drawing) band(colour string, base float64, n int, point func(i int) (at report.Millis, y float64)) {
	var path strings.Builder
	for i := range n {
		at, y := point(i)
		fmt.Fprintf(&path, "H%.0fV%.0f", d.x(at), y)
	}
	d.fill(fmt.Sprintf("M%v %v%sH%vV%[2]vZ", staticLeft, base, path.String(), staticWidth), colour)
}

// key is an entry of a legend. One without a colour has only words.
type key struct{ name, colour string }

// heading writes the title of a part, and its legend. A long name takes several columns.
func (d *drawing) heading(title string, keys []key) {
	fmt.Fprintf(d, `<text y="%v" font-weight="bold" fill="%s">%s</text>`, d.top+14, lightColour("ink"), title)
	next := 0
	if len(title) > len("Memory") {
		next = len(title)/legendColumnRunes + 1
	}
	for _, k := range keys {
		wanted := min(len(k.name)/legendColumnRunes+1, legendColumns)
		if free := legendColumns - next%legendColumns; wanted > free {
			next += free
		}
		left := staticLeft + float64(next%legendColumns*legendColumnWidth)
		base := d.top + float64(14+next/legendColumns*legendRow)
		if k.colour != "" {
			d.fill(fmt.Sprintf("M%v %vh10v-10h-10Z", left, base), k.colour)
			left += 15
		}
		d.label(left, base, "start", "ink", k.name)
		next += wanted
	}
	d.top += float64(max((next+legendColumns-1)/legendColumns, 1)*legendRow + 8)
}
