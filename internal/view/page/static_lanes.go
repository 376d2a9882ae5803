package page

import (
	"fmt"
	"math"
	"strings"
	"unicode/utf8"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/view/digest"
)

const (
	staticLaneHeight = 20.0
	// maxStaticLanes bounds the size of the drawing.
	maxStaticLanes = 32
	// runeWidth is about how wide a character is.
	runeWidth = 7
)

// paceFills has the colour of each pace, and of an unknown one.
var paceFills = map[report.Pace]string{
	report.Waiting: "waiting", report.Busy: "busy", report.Starved: hatched, "": "wash",
}

func (d *drawing) lanes(lanes []lane, marks *markTable) {
	var keys []key
	if marks.column("pace").IsKnown {
		for _, pace := range paces {
			keys = append(keys, key{string(pace), paceFills[pace]})
		}
	}
	if marks.column("outcome").IsKnown {
		keys = append(keys, key{name: "✕ failed"})
	}
	if len(lanes) > maxStaticLanes {
		keys = append(keys, key{name: fmt.Sprintf("%d of %d lanes", maxStaticLanes, len(lanes))})
		lanes = lanes[:maxStaticLanes]
	}
	d.heading(digest.Capitalise(marks.noun.Many), keys)
	for _, l := range lanes {
		d.lane(l, marks.Names)
		d.top += staticLaneHeight
	}
	d.top += chartMargin / 2
}

// lane draws at most one span of each pace in a unit of width, however many there are.
func (d *drawing) lane(l lane, names []string) {
	baseline := d.top + 13
	d.label(staticLeft-6, baseline, "end", "faint", l.label)
	paths := map[report.Pace]*strings.Builder{}
	drawnTo := map[report.Pace]float64{}
	for pace := range paceFills {
		paths[pace] = new(strings.Builder)
	}
	var texts drawing
	var lastCross float64
	for _, span := range l.spans {
		from := math.Floor(d.x(span.Started))
		to := max(math.Floor(d.x(span.Ended))-1, from+1)
		if pace := paceOf(report.Timing{Pace: digest.TryPace(*span.Span)}); to > drawnTo[pace] {
			fmt.Fprintf(paths[pace], "M%v %vH%vv%vH%[1]vZ", from, d.top, to, staticLaneHeight-2)
			drawnTo[pace] = to
		}
		if name := names[span.mark]; float64(runeWidth*(utf8.RuneCountInString(name)+3)) < to-from {
			texts.label(from+4, baseline, "start", "ink", name)
		}
		if hasFailed(span.Outcome) && to > lastCross+runeWidth {
			texts.label(to, baseline, "end", "bad", "✕")
			lastCross = to
		}
	}
	for _, pace := range append([]report.Pace{""}, paces...) {
		if paths[pace].Len() > 0 {
			d.fill(paths[pace].String(), paceFills[pace])
		}
	}
	d.WriteString(texts.String())
}
