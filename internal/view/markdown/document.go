package markdown

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/brood/brood/internal/text"
)

// MaxBytes is GitHub's limit on a step's summary. It drops a larger one whole.
const MaxBytes = 1 << 20

// ErrNoRoom says that not even one line would fit under MaxBytes.
var ErrNoRoom = errors.New("the file is too close to the 1 MiB limit of a job summary; choose another file")

// maxRows bounds a table.
const maxRows = 50

// fit renders with fewer and fewer rows per table, and writes the first result
// that fits room. The last try has only the title, which must be escaped.
func fit(w io.Writer, room int, title string, render func(d *document, rows int)) error {
	for _, rows := range []int{maxRows, 10, 1, 0} {
		var d document
		d.block("### brood: %s", title)
		if rows > 0 {
			render(&d, rows)
		} else {
			d.block("No room for more.")
		}
		if d.Len() <= room {
			_, err := io.WriteString(w, d.String())
			return err
		}
	}
	return ErrNoRoom
}

type document struct{ strings.Builder }

// block adds a paragraph or a heading.
func (d *document) block(format string, args ...any) {
	fmt.Fprintf(d, format+"\n\n", args...)
}

// table adds rows of escaped cells. A heading that ends in ":" is aligned right.
func (d *document) table(headings []string, rows [][]string) {
	var names, rules []string
	for _, heading := range headings {
		name, right := strings.CutSuffix(heading, ":")
		rule := ":--"
		if right {
			rule = "--:"
		}
		names = append(names, name)
		rules = append(rules, rule)
	}
	for _, row := range append([][]string{names, rules}, rows...) {
		d.WriteString("| " + strings.Join(row, " | ") + " |\n")
	}
	d.WriteString("\n")
}

// escape makes untrusted words literal, in a paragraph or a table's cell, but
// not at the start of a line. HTML's own characters become entities, which
// every dialect of Markdown honours.
func escape(words string) string {
	safe := text.Safe(words)
	var b strings.Builder
	for i, r := range safe {
		switch {
		case r == '<':
			b.WriteString("&lt;")
		case r == '>':
			b.WriteString("&gt;")
		case r == '&':
			b.WriteString("&amp;")
		case strings.ContainsRune("\\`*_[]|~$!", r):
			b.WriteString(`\` + string(r))
		case startsAutolink(safe, i):
			// GitHub makes links, mentions and emoji after it has undone escapes,
			// but not across a word joiner.
			b.WriteString(`\` + string(r) + "&#8288;")
		default:
			b.WriteRune(r)
		}
	}
	return b.String()
}

// startsAutolink reports whether s[i] is the character that makes a URL, a mention, a
// reference to an issue, or an emoji.
func startsAutolink(s string, i int) bool {
	rest := s[i+1:]
	switch s[i] {
	case '@':
		return true
	case '#':
		return rest != "" && '0' <= rest[0] && rest[0] <= '9'
	case '.':
		return strings.EqualFold(s[max(i-3, 0):i], "www")
	case ':':
		afterWord := strings.TrimLeft(rest, "abcdefghijklmnopqrstuvwxyz0123456789_+-")
		return strings.HasPrefix(rest, "//") || afterWord != rest && strings.HasPrefix(afterWord, ":")
	}
	return false
}
