package report

import "io"

// ReadScaled is Read with its limits on lists divided by scale, so that a test needs less input to reach them.
func ReadScaled(source io.Reader, scale int64) (*Report, error) {
	b := defaultBudget()
	b.maxEntries /= scale
	b.spareBytes /= scale
	return readWithin(source, b)
}

// LeftToLibrary returns about how much of a text a new decoder leaves to the JSON library.
func LeftToLibrary(text string) (size int, isScanned bool) {
	var d Decoder
	isScanned = d.scan([]byte(text)) != nil
	return d.rest.Cap(), isScanned
}

// ReadBuffering is [Decoder.Read] with a buffer of that size, so that a test needs less input to exceed it.
func (d *Decoder) ReadBuffering(source io.Reader, maxBytes int) (*Report, error) {
	return d.readBuffering(source, maxBytes)
}
