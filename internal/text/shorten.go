package text

import "unicode/utf8"

// Shorten cuts the middle out of a string of more than limit characters. It is for quoting
// bad input in an error. Views show names whole.
func Shorten(s string, limit int) string {
	total := utf8.RuneCountInString(s)
	if total <= limit {
		return s
	}
	const gap = "..."
	head := (limit - len(gap)) / 2
	tail := limit - len(gap) - head
	var n, headEnd int
	for offset := range s {
		switch n {
		case head:
			headEnd = offset
		case total - tail:
			return s[:headEnd] + gap + s[offset:]
		}
		n++
	}
	return s
}
