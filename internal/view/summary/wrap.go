package summary

import (
	"strings"
	"unicode"

	"golang.org/x/text/width"

	"github.com/brood/brood/internal/text"
)

// wrap makes words safe, and breaks them into lines of at most limit columns. It leaves
// nothing out, so two long names never look alike. It returns at least one line.
func wrap(words string, limit int) []string {
	var lines []string
	words = text.Safe(words)
	for {
		room := limit
		if strings.HasPrefix(words, "::") {
			// A break has brought this to the start of a line, where it needs an escape.
			room -= len(`\x3a`) - len(":")
		}
		end := len(prefix(words, room))
		if end < len(words) {
			end = breakAt(words, end)
		}
		lines = append(lines, text.Safe(words[:end]))
		words = strings.TrimLeft(words[end:], " ")
		if words == "" {
			return lines
		}
	}
}

// breakAt returns the position of the last space up to end. If there is none near it, it breaks between
// the parts of a path or of a name such as pytest's, or else at end.
// It keeps a number with its unit, "(pid" with its number, and a name with its share.
func breakAt(words string, end int) int {
	for i := end; i > end/2; i-- {
		if words[i] != ' ' || unicode.IsDigit(rune(words[i-1])) || strings.HasSuffix(words[:i], "(pid") {
			continue
		}
		if isShare := strings.HasPrefix(strings.TrimLeft(words[i+1:], "0123456789"), "%"); !isShare {
			return i
		}
	}
	for i := end; i > end/3; i-- {
		if words[i] != ':' && (words[i-1] == '/' || strings.HasSuffix(words[:i], "::")) {
			return i
		}
	}
	return end
}

// prefix returns as much of s as fits in limit columns.
func prefix(s string, limit int) string {
	for i, r := range s {
		limit -= runeColumns(r)
		if limit < 0 {
			return s[:i]
		}
	}
	return s
}

func columns(s string) (n int) {
	for _, r := range s {
		n += runeColumns(r)
	}
	return n
}

func runeColumns(r rune) int {
	if kind := width.LookupRune(r).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
		return 2
	}
	return 1
}
