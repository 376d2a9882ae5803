package summary

import (
	"strings"
	"unicode"

	"golang.org/x/text/width"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/text"
)

// wrap makes words safe and breaks them into lines. If they need more than
// height, the last line loses its middle.
func wrap(words string, limit, height int) []string {
	var lines []string
	words = report.Shorten(words, mostRunes)
	for {
		// A break can bring "::" to the start of a line, so each is checked.
		words = text.Safe(words)
		if columns(words) <= limit {
			return append(lines, words)
		}
		if len(lines) == height-1 {
			return append(lines, cutMiddle(words, limit))
		}
		cut := breakAt(words, len(prefix(words, limit)))
		lines = append(lines, words[:cut])
		words = strings.TrimLeft(words[cut:], " ")
	}
}

// breakAt finds the last space up to end that does not follow a number or "(pid".
func breakAt(words string, end int) int {
	for i := end; i > end/2; i-- {
		if words[i] == ' ' && !unicode.IsDigit(rune(words[i-1])) && !strings.HasSuffix(words[:i], "(pid") {
			return i
		}
	}
	return end
}

// cutMiddle fits safe words into limit columns by leaving out their middle.
func cutMiddle(words string, limit int) string {
	if columns(words) <= limit {
		return words
	}
	head := prefix(words, (limit-3)*3/5) + "..."
	return head + strings.TrimPrefix(words, prefix(words, columns(words)-(limit-columns(head))+1))
}

// cutStart makes a name safe, and fits it by leaving out its start, because the
// names of tests differ most at their ends.
func cutStart(name string, limit int) string {
	name = text.Safe(name)
	if excess := columns(name) - limit; excess > 0 {
		return "..." + strings.TrimPrefix(name, prefix(name, excess+len("...")+1))
	}
	return name
}

func prefix(s string, limit int) string {
	for i, r := range s {
		if limit -= runeColumns(r); limit < 0 {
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
