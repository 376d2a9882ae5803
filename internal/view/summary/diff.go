package summary

import (
	"fmt"
	"io"
	"strings"

	"github.com/brood/brood/internal/report/diff"
	"github.com/brood/brood/internal/text"
	"github.com/brood/brood/internal/view/digest"
)

// WriteDiff renders the totals of a diff and its largest changes.
func WriteDiff(w io.Writer, d *diff.Diff, style Style) error {
	s := screen{Style: style}
	s.headline(d.Headline())
	nameWidth := 34
	spreadWidth := 0
	if basis := d.Basis(); basis != "" {
		spreadWidth = 6
		nameWidth -= spreadWidth
		s.lines = append(s.lines, "  "+s.paint(faint, basis+", and ± how far the furthest lies from it."))
	}
	for i, table := range d.Tables(maxEntries) {
		s.gap()
		heading := "  " + s.paint(bold, table.Title)
		if i == 0 {
			indent := nameWidth + 11 - len(table.Title)
			heading += s.paint(faint, fmt.Sprintf("%*s %*s %11s", indent, "old", spreadWidth+10, "new", "change"))
		}
		s.lines = append(s.lines, heading)
		for _, row := range table.Rows {
			s.diffRow(row, nameWidth, spreadWidth)
		}
		if table.More > 0 {
			s.lines = append(s.lines, "    "+s.paint(faint, "and "+text.Number(table.More)+" more"))
		}
	}
	if len(d.Caveats())+len(d.Warnings)+len(d.Gates) > 0 {
		s.gap()
	}
	for _, caveat := range d.Caveats() {
		if !digest.IsInAGate(d.Gates, caveat) {
			s.row("Memory", "", yellow, caveat)
		}
	}
	for _, warning := range d.Warnings {
		s.row("Warning", "", yellow, warning)
	}
	s.gates(d.Gates, digest.HowToAllow(d.Gates))
	return s.writeTo(w)
}

// diffRow adds one change. A name that is too long for its column stands above the figures.
func (s *screen) diffRow(row diff.Row, nameWidth, spreadWidth int) {
	const indent = "    "
	name := text.Safe(row.Name)
	if columns(name) > nameWidth-2 {
		for _, part := range wrap(name, screenWidth-len(indent)) {
			s.lines = append(s.lines, indent+part)
		}
		name = ""
	}
	spread := s.paint(faint, fmt.Sprintf("%*s", spreadWidth, row.Spread))
	change := strings.TrimRight(fmt.Sprintf("%11s %8s", row.Delta, row.Percent), " ")
	change = s.paint([]textStyle{green, faint, red}[row.Sign+1], change)
	line := fmt.Sprintf("%s%*s%s %10s %s", indent+name, nameWidth+9-columns(name), row.Old, spread, row.New, change)
	s.lines = append(s.lines, strings.TrimRight(line, " "))
}

// WriteQuietDiff renders only the warnings, and gates that did not pass.
func WriteQuietDiff(w io.Writer, d *diff.Diff, style Style) error {
	s := screen{Style: style}
	for _, warning := range d.Warnings {
		s.logLine(yellow, "warning:", warning)
	}
	s.logGates(d.Gates, digest.HowToAllow(d.Gates))
	return s.writeTo(w)
}
