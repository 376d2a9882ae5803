package summary

import (
	"fmt"
	"io"
	"strings"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/diff"
	"github.com/brood/brood/internal/text"
)

// WriteDiff renders the totals of a diff and its largest changes.
func WriteDiff(w io.Writer, d *diff.Diff, style Style) error {
	s := screen{Style: style}
	s.headline(d.Headline())
	nameWidth, spreadWidth := 34, 0
	if basis := d.Basis(); basis != "" {
		nameWidth, spreadWidth = nameWidth-6, 6
		s.lines = append(s.lines, "  "+s.paint(faint, basis+", and ± how far the furthest lies from it."))
	}
	for i, table := range d.Tables(mostEntries) {
		s.gap()
		heading := "  " + s.paint(bold, table.Title)
		if i == 0 {
			heading += s.paint(faint, fmt.Sprintf("%*s %*s %11s", nameWidth+11-len(table.Title), "old", spreadWidth+10, "new", "change"))
		}
		s.lines = append(s.lines, heading)
		for _, row := range table.Rows {
			name := cutMiddle(text.Safe(report.Shorten(row.Name, 1000)), nameWidth-2)
			change := strings.TrimRight(fmt.Sprintf("%11s %8s", row.Delta, row.Percent), " ")
			s.lines = append(s.lines, strings.TrimRight(fmt.Sprintf("    %s%*s%s %10s %s",
				name, nameWidth+9-columns(name), row.Old, s.paint(faint, fmt.Sprintf("%*s", spreadWidth, row.Spread)), row.New,
				s.paint([]textStyle{green, faint, red}[row.Sign+1], change)), " "))
		}
		if table.More > 0 {
			s.lines = append(s.lines, "    "+s.paint(faint, "and "+text.Count(table.More, "more", "more")))
		}
	}
	if len(d.Warnings)+len(d.Gates) > 0 {
		s.gap()
	}
	for _, warning := range d.Warnings {
		s.row("Warning", "", yellow, warning, 5)
	}
	s.gates(d.Gates)
	_, err := io.WriteString(w, s.String())
	return err
}

// WriteQuietDiff renders only the warnings, and gates that did not pass.
func WriteQuietDiff(w io.Writer, d *diff.Diff, style Style) error {
	s := screen{Style: style}
	for _, warning := range d.Warnings {
		s.logLine(yellow, "warning:", warning)
	}
	s.logGates(d.Gates)
	_, err := io.WriteString(w, s.String())
	return err
}
