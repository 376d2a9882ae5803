package summary

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/diff"
	"github.com/brood/brood/internal/text"
	"github.com/brood/brood/internal/view/digest"
)

// WriteDiff renders the totals of a diff and its largest changes.
func WriteDiff(w io.Writer, d *diff.Diff, style Style) error {
	s := screen{Style: style}
	s.headline(d.Headline())
	// What fails the build comes first.
	blocking := digest.Blocking(d.Gates)
	if len(blocking)+len(d.Damaged)+len(d.Missing) > 0 {
		s.gap()
		s.troubledGates(blocking, "")
		s.unread(d)
		s.note(digest.HowToAllowDiff(d))
		s.gap()
	}
	others := slices.DeleteFunc(slices.Clone(d.Gates), func(g report.Gate) bool { return g.FailsBuild })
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
	if len(d.Caveats())+len(d.Warnings)+len(others) > 0 {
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
	s.gates(others, "")
	return s.writeTo(w)
}

// unread names the reports that the comparison lacks.
func (s *screen) unread(d *diff.Diff) {
	if lack := d.Lack(); lack != "" {
		s.row("Missing", "", red, lack)
	}
	for _, why := range d.Damaged {
		s.row("Damaged", "", red, why)
	}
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

// WriteQuietDiff renders only the gates that did not pass, the reports that it lacks, and the warnings.
func WriteQuietDiff(w io.Writer, d *diff.Diff, style Style) error {
	s := screen{Style: style}
	s.logGates(d.Gates, "")
	if lack := d.Lack(); lack != "" {
		s.logLine(red, "missing:", lack)
	}
	for _, why := range d.Damaged {
		s.logLine(red, "damaged:", why)
	}
	s.logGates(nil, digest.HowToAllowDiff(d))
	for _, warning := range d.Warnings {
		s.logLine(yellow, "warning:", warning)
	}
	return s.writeTo(w)
}
