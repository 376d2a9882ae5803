package diff

import (
	"fmt"
	"math"
	"reflect"
	"slices"

	"github.com/brood/brood/internal/report"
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
	// Range is "98 MiB to 103 MiB", and Spread "±3%". They are empty unless the baselines differ.
	Range, Spread string
	Sign          int
}

// Headline says in a sentence how the peak of memory changed, or the private
// peak if the former is unknown on one side.
func (d *Diff) Headline() string {
	if d.Baselines == 0 {
		return "nothing was compared"
	}
	if d.hasMemory() {
		return d.Totals.PeakMemoryBytes.sentence(memoryPeak)
	}
	return d.Totals.PeakPrivateBytes.sentence(privatePeak)
}

// Basis explains the old figures, if there are several baselines.
func (d *Diff) Basis() string {
	if d.Baselines <= 1 {
		return ""
	}
	return fmt.Sprintf("Old is the median of %d reports", d.Baselines)
}

func (d *Diff) hasMemory() bool { return d.Totals.PeakMemoryBytes.Delta != nil }

// The subjects of sentences.
const (
	memoryPeak  = "the memory peak"
	privatePeak = "the private peak"
)

func (c Change) sentence(subject string) string {
	row := Named{Change: c}.row(text.Bytes)
	switch {
	case c.Delta == nil:
		return fmt.Sprintf("%s was %s and is %s", subject, row.Old, row.New)
	case row.Sign == 0:
		return subject + " stayed at " + row.New
	}
	verb := "grew"
	by := text.Bytes(c.size())
	if row.Sign < 0 {
		verb = "shrank"
	}
	if c.Percent != nil {
		by += " (" + row.Percent + ")"
	}
	return fmt.Sprintf("%s %s by %s, from %s to %s", subject, verb, by, row.Old, row.New)
}

// Tables returns the totals, and then each list that has a change, with at most
// limit rows. Without a baseline there is no table.
func (d *Diff) Tables(limit int) []Table {
	if d.Baselines == 0 {
		return nil
	}
	t := d.Totals
	number := func(n uint64) string { return text.Number(int(n)) }
	var headline []Row
	if t.PeakMemoryBytes.Old != nil || d.after.HasMemory() {
		headline = []Row{Named{Name: "memory peak", Change: t.PeakMemoryBytes}.row(text.Bytes)}
		if len(d.Caveats()) > 0 {
			headline = append(headline,
				Named{Name: "its lower end", Change: t.PeakMemoryLowerBytes}.row(text.Bytes),
				Named{Name: "its upper end", Change: t.PeakMemoryUpperBytes}.row(text.Bytes))
		}
		headline = append(headline, Named{Name: "shared peak", Change: t.PeakSharedBytes}.row(text.Bytes))
	}
	tables := []Table{{Title: "Totals", Rows: append(headline,
		Named{Name: "private peak", Change: t.PeakPrivateBytes}.row(text.Bytes),
		Named{Name: "if forks copied all", Change: t.PeakPrivateUpperBytes}.row(text.Bytes),
		Named{Name: "RSS peak", Change: t.PeakRSSBytes}.row(text.Bytes),
		Named{Name: "processes", Change: t.Processes}.row(number),
		Named{Name: "leaked", Change: t.Leaked}.row(number),
		Named{Name: "crashed", Change: t.Crashed}.row(number),
		Named{Name: "died", Change: t.Deaths}.row(number),
	)}}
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
	byMark := " by " + d.noun(d.Marks...).One
	if d.after.HasGrowth() && slices.ContainsFunc(d.before, (*report.Report).HasGrowth) {
		add("Growth"+byMark, d.MarksGrowth, text.Bytes)
	}
	if d.hasMemory() {
		add("Memory peak"+byMark, d.MarksMemory, text.Bytes)
	}
	// Without shared memory the private peaks would repeat the table above.
	if !d.hasMemory() || !reflect.DeepEqual(d.Marks, d.MarksMemory) {
		add("Private peak"+byMark, d.Marks, text.Bytes)
	}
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
	if n.OldMax != nil && unit(*n.OldMin) != unit(*n.OldMax) {
		row.Range = unit(*n.OldMin) + " to " + unit(*n.OldMax)
		row.Spread = "wide"
		if percent := 100 * float64(max(*n.OldMax-*n.Old, *n.Old-*n.OldMin)) / float64(*n.Old); percent < 999 {
			row.Spread = fmt.Sprintf("±%.0f%%", percent)
		}
	}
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
		row.Sign = 1
		row.Delta = "+" + unit(n.size())
	case *n.Delta < 0:
		row.Sign = -1
		row.Delta = "-" + unit(n.size())
	default:
		row.Delta = "same"
	}
	return row
}
