package page

import (
	"slices"

	"github.com/brood/brood/internal/report"
)

// packable is something that takes a stretch of time in a row.
type packable[T any] interface {
	extent() (from, to report.Millis)
	// continues reports whether it belongs directly after another.
	continues(T) bool
}

// pack puts items into at most maxRows rows. They must be in the order of their starts.
func pack[T packable[T]](items []T, maxRows int) [][]T {
	var rows [][]T
	var ends []report.Millis
	for _, item := range items {
		from, to := item.extent()
		// It takes the free row that it continues, or else the first.
		row := -1
		for i, end := range ends {
			if end <= from && (row < 0 || item.continues(rows[i][len(rows[i])-1])) {
				row = i
			}
		}
		switch {
		case row >= 0:
		case len(rows) < maxRows:
			row = len(rows)
			rows, ends = append(rows, nil), append(ends, to)
		default:
			row = slices.Index(ends, slices.Min(ends))
		}
		rows[row], ends[row] = append(rows[row], item), max(ends[row], to)
	}
	return rows
}
