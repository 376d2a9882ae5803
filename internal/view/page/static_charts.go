package page

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/text"
)

// A chart has room for a label above its ceiling, and a gap below its base.
const chartMargin = 14

// memory draws the bands, the limits near them and the peak.
func (d *drawing) memory(title string, c *memoryChart) {
	const height = 180
	var keys []key
	for _, s := range slices.Backward(c.Series) {
		keys = append(keys, key{s.Name, s.Colour})
	}
	d.heading(title, keys)
	highest := max(slices.Max(c.Total), *cmp.Or(c.Peak, new(uint64)), 1024)
	limits := slices.DeleteFunc(slices.Clone(c.Limits), func(l limit) bool { return l.Bytes/3 > highest })
	ceiling := highest
	for _, l := range limits {
		ceiling = max(ceiling, l.Bytes)
	}
	base := d.top + chartMargin + height
	y := func(bytes uint64) float64 { return base - height*float64(bytes)/float64(ceiling) }
	for quarter := range uint64(5) {
		d.gridLine(y(ceiling/4*quarter), text.Bytes(ceiling/4*quarter))
	}
	// Each band is drawn down to the axis, so the top one comes first.
	top := slices.Clone(c.Total)
	for _, s := range slices.Backward(c.Series) {
		d.band(s.Colour, base, len(c.At), func(i int) (report.Millis, float64) {
			level := top[i]
			top[i] -= min(top[i], s.Bytes[i])
			return c.At[i], y(level)
		})
	}
	for _, l := range limits {
		d.rule(y(l.Bytes), "bad", l.Name+" "+text.Bytes(l.Bytes))
	}
	if c.Peak != nil && c.PeakAt != nil {
		fmt.Fprintf(d, `<circle cx="%.0f" cy="%.0f" r="3.5" fill="%s"/>`, d.x(*c.PeakAt), y(*c.Peak), lightColour("ink"))
		centre := min(max(d.x(*c.PeakAt), staticLeft+50), staticWidth-50)
		d.label(centre, y(*c.Peak)-7, "middle", "ink", "peak "+text.Bytes(*c.Peak))
	}
	d.top = base + chartMargin
}

// cpu draws what was used of the available CPUs, and below that what was waited for.
func (d *drawing) cpu(c *cpuChart) {
	mostUsed := max(slices.Max(c.Used), 1)
	var keys []key
	var limit float64
	if c.Available != nil {
		keys = []key{{name: fmt.Sprintf("%.4g available", *c.Available)}}
		if *c.Available <= 3*mostUsed {
			limit = *c.Available
		}
	}
	d.heading(usedTitle, keys)
	y := d.cpus("busy", c.At, c.Used, max(mostUsed, limit))
	if limit > 0 {
		d.rule(y(limit), "ink", "")
	}
	if c.knowsWaits() {
		d.heading(waitTitle, nil)
		d.cpus(hatched, c.At, c.Waiting, mostUsed)
	}
}

// cpus draws a chart of numbers of CPUs whose scale reaches at least to ceiling, and returns that scale.
func (d *drawing) cpus(colour string, at, levels numbers, ceiling float64) (y func(cpus float64) float64) {
	const height = 50
	for _, level := range levels {
		if level > ceiling {
			ceiling = level
		}
	}
	ceiling = math.Ceil(ceiling)
	base := d.top + height
	y = func(cpus float64) float64 {
		if !isKnown(cpus) {
			return base
		}
		return base - height*cpus/ceiling
	}
	d.gridLine(base, "0")
	d.gridLine(y(ceiling), fmt.Sprint(ceiling))
	d.band(colour, base, len(at), func(i int) (report.Millis, float64) { return report.Millis(at[i]), y(levels[i]) })
	d.top = base + chartMargin
	return y
}
