package report

import "io"

// ReadScaled is Read with its limits on lists divided by scale, so that a test needs less input to reach them.
func ReadScaled(source io.Reader, scale int64) (*Report, error) {
	b := defaultBudget()
	b.maxEntries /= scale
	b.spareBytes /= scale
	return readWithin(source, b)
}
