package diff

import (
	"fmt"
	"math"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/text"
)

// Row is one change. Sign is that of its Delta.
type Row struct {
	Name, Old, New, Delta, Percent string
	// Range is "98 MiB to 103 MiB", and Spread "±3%". They are empty unless the baselines differ.
	Range, Spread string
	Sign          int
}

func formatCount(n uint64) string  { return text.Number(int(n)) }
func formatMillis(n uint64) string { return report.Millis(n).String() }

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
	row := Row{Name: n.Name + n.where(), Old: figure(n.Old, n.Only == "new"), New: figure(n.New, n.Only == "old")}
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

// The subjects of sentences.
const (
	memoryPeak  = "the memory peak"
	privatePeak = "the private peak"
)

func (c Change) sentence(subject string, unit func(uint64) string) string {
	row := Named{Change: c}.row(unit)
	switch {
	case c.Delta == nil:
		return fmt.Sprintf("%s was %s and is %s", subject, row.Old, row.New)
	case row.Sign == 0:
		return subject + " stayed at " + row.New
	}
	verb := "grew"
	by := unit(c.size())
	if row.Sign < 0 {
		verb = "shrank"
	}
	if c.Percent != nil {
		by += " (" + row.Percent + ")"
	}
	return fmt.Sprintf("%s %s by %s, from %s to %s", subject, verb, by, row.Old, row.New)
}
