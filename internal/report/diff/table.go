package diff

import (
	"fmt"
	"math"

	"github.com/dustin/go-humanize"

	"github.com/brood/brood/internal/text"
)

// Table is a list of changes, formatted for a renderer. Only Row.Name needs escaping.
type Table struct {
	Title string
	Rows  []Row
	// More counts the changes that Rows has no room for.
	More int
}

// Row is one change. Sign is that of its Delta.
type Row struct {
	Name, Old, New, Delta, Percent string
	Sign                           int
}

// Headline says in a sentence what became of the private peak.
func (d *Diff) Headline() string {
	peak := d.Totals.PeakPrivateBytes
	row := Named{Change: peak}.row(text.Bytes)
	switch {
	case peak.Delta == nil:
		return fmt.Sprintf("the private peak was %s and is %s", row.Old, row.New)
	case row.Sign == 0:
		return "the private peak stayed at " + row.New
	}
	verb, by := "grew", text.Bytes(peak.size())
	if row.Sign < 0 {
		verb = "shrank"
	}
	if peak.Percent != nil {
		by += " (" + row.Percent + ")"
	}
	return fmt.Sprintf("the private peak %s by %s, from %s to %s", verb, by, row.Old, row.New)
}

// Tables returns the totals, and then each list that has a change, with at most
// limit rows.
func (d *Diff) Tables(limit int) []Table {
	t := d.Totals
	number := func(n uint64) string { return humanize.Comma(int64(n)) }
	tables := []Table{{Title: "Totals", Rows: []Row{
		Named{Name: "private peak", Change: t.PeakPrivateBytes}.row(text.Bytes),
		Named{Name: "at most", Change: t.PeakPrivateUpperBytes}.row(text.Bytes),
		Named{Name: "RSS peak", Change: t.PeakRSSBytes}.row(text.Bytes),
		Named{Name: "processes", Change: t.Processes}.row(number),
		Named{Name: "leaked", Change: t.Leaked}.row(number),
		Named{Name: "crashed", Change: t.Crashed}.row(number),
	}}}
	add := func(title string, list []Named, unit func(uint64) string) {
		table := Table{Title: title}
		for _, change := range list {
			switch {
			case change.size() == 0 && change.Only == "":
			case len(table.Rows) < limit:
				table.Rows = append(table.Rows, change.row(unit))
			default:
				table.More++
			}
		}
		if len(table.Rows) > 0 {
			tables = append(tables, table)
		}
	}
	add("Leaked processes", d.Leaks, number)
	add("Private peak by mark", d.Marks, text.Bytes)
	// Without a browser there is one role, which would repeat the totals.
	if len(d.RoleProcesses) > 1 {
		add("Roles at the peak", d.RolesAtPeak, text.Bytes)
	}
	add("Heaviest process by role", d.RolePeaks, text.Bytes)
	if len(d.RoleProcesses) > 1 {
		add("Processes by role", d.RoleProcesses, number)
	}
	add("Processes by program", d.Programs, number)
	return tables
}

func (n Named) row(unit func(uint64) string) Row {
	figure := func(value *uint64, absent bool) string {
		switch {
		case value != nil:
			return unit(*value)
		case absent:
			return "none"
		}
		return "unknown"
	}
	row := Row{Name: n.Name, Old: figure(n.Old, n.Only == "new"), New: figure(n.New, n.Only == "old")}
	switch {
	case n.Only == "new":
		row.Percent = "new"
	case n.Only == "old":
		row.Percent = "gone"
	case n.Percent == nil || *n.Percent == 0:
	case math.Abs(*n.Percent) < 0.05:
		row.Percent = fmt.Sprintf("%+.1g%%", *n.Percent)
	case *n.Percent < 1000:
		row.Percent = fmt.Sprintf("%+.1f%%", *n.Percent)
	default:
		row.Percent = fmt.Sprintf("%.0fx", *n.Percent/100+1)
	}
	switch {
	case n.Delta == nil:
	case *n.Delta > 0:
		row.Sign, row.Delta = 1, "+"+unit(n.size())
	case *n.Delta < 0:
		row.Sign, row.Delta = -1, "-"+unit(n.size())
	default:
		row.Delta = "same"
	}
	return row
}
