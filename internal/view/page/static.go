package page

import (
	"cmp"
	"fmt"
	"html"
	"slices"
	"strings"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/text"
)

// A server that forbids scripts forbids styles too, as Jenkins does. So this chart is SVG
// with its colours in attributes. Its lengths are in the units of the view box.
const (
	staticWidth, staticHeight = 960, 260
	staticLeft, staticTop     = 70.0, 20.0
	legendColumns, legendRow  = 4, 20
	// A column of the legend has room for about so many characters.
	legendColumnWidth, legendColumnRunes = 220, 30
)

// staticChart draws the bands, the limits near them and the peak. Scripts replace it.
func (p *page) staticChart(c *chartData) {
	end := float64(max(p.r.Job.Duration, c.At[len(c.At)-1], 1))
	highest := max(slices.Max(c.Total), *cmp.Or(c.Peak, new(uint64)), 1024)
	limits := slices.DeleteFunc(slices.Clone(c.Limits), func(l limit) bool { return l.Bytes/3 > highest })
	ceiling := highest
	for _, l := range limits {
		ceiling = max(ceiling, l.Bytes)
	}
	x := func(at report.Millis) float64 { return staticLeft + (staticWidth-staticLeft)*max(float64(at), 0)/end }
	y := func(bytes uint64) float64 {
		return staticHeight - (staticHeight-staticTop)*float64(bytes)/float64(ceiling)
	}
	label := func(x, y float64, anchor, colour, words string) {
		p.printf(`<text x="%.0f" y="%.0f" text-anchor="%s" fill="%s">%s</text>`,
			x, y, anchor, lightColour(colour), html.EscapeString(words))
	}

	cells, legendRows := layOutLegend(c.Series)
	p.printf(`<svg class="without-script" id="static-chart" role="img" aria-label="Chart of memory over time"`)
	p.printf(` width="100%%" viewBox="0 0 %d %d" font-size="12">`, staticWidth, staticHeight+30+legendRow*legendRows)
	p.printf(`<rect width="100%%" height="100%%" fill="%s"/>`, lightColour("card"))
	for quarter := range uint64(5) {
		p.printf(`<path d="M%v %.1fH%d" stroke="%s"/>`, staticLeft, y(ceiling/4*quarter), staticWidth, lightColour("line"))
		label(staticLeft-6, y(ceiling/4*quarter)+4, "end", "faint", text.Bytes(ceiling/4*quarter))
		at := report.Millis(end / 4 * float64(quarter))
		label(x(at), staticHeight+16, []string{"start", "middle", "middle", "middle", "end"}[quarter], "faint", at.String())
	}
	// Each band is drawn down to the axis, so the top one comes first.
	top := slices.Clone(c.Total)
	for n, s := range slices.Backward(c.Series) {
		var path strings.Builder
		for i, at := range c.At {
			fmt.Fprintf(&path, "H%.0fV%.0f", x(at), y(top[i]))
			top[i] -= min(top[i], s.Bytes[i])
		}
		p.printf(`<path d="M%v %d%sH%dV%[2]dZ" fill="%[5]s"/>`,
			staticLeft, staticHeight, path.String(), staticWidth, lightColour(s.Colour))
		left := staticLeft + float64(cells[n]%legendColumns*legendColumnWidth)
		base := float64(staticHeight + 42 + cells[n]/legendColumns*legendRow)
		p.printf(`<rect x="%v" y="%v" width="10" height="10" fill="%s"/>`, left, base-10, lightColour(s.Colour))
		label(left+15, base, "start", "ink", s.Name)
	}
	for _, l := range limits {
		p.printf(`<path d="M%v %.1fH%d" stroke="%s" stroke-dasharray="4 3"/>`,
			staticLeft, y(l.Bytes), staticWidth, lightColour("bad"))
		label(staticLeft+6, y(l.Bytes)-5, "start", "bad", l.Name+" "+text.Bytes(l.Bytes))
	}
	if c.Peak != nil && c.PeakAt != nil {
		p.printf(`<circle cx="%.0f" cy="%.0f" r="3.5" fill="%s"/>`, x(*c.PeakAt), y(*c.Peak), lightColour("ink"))
		centre := min(max(x(*c.PeakAt), staticLeft+50), staticWidth-50)
		label(centre, y(*c.Peak)-7, "middle", "ink", "peak "+text.Bytes(*c.Peak))
	}
	p.printf("</svg>\n")
}

// layOutLegend returns the cell in which the name of each series begins, counted row by row, and the
// number of rows. The top band comes first, and a long name takes several columns.
func layOutLegend(all []series) (cells []int, rows int) {
	cells = make([]int, len(all))
	next := 0
	for n, s := range slices.Backward(all) {
		wanted := min(len(s.Name)/legendColumnRunes+1, legendColumns)
		if free := legendColumns - next%legendColumns; wanted > free {
			next += free
		}
		cells[n] = next
		next += wanted
	}
	return cells, (next + legendColumns - 1) / legendColumns
}

// lightColour returns the value of one of the style sheet's colours in the light theme.
func lightColour(name string) string {
	_, rest, _ := strings.Cut(pageStyle, "--"+name+": light-dark(")
	colour, _, _ := strings.Cut(rest, ",")
	return colour
}
