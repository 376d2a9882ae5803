package summary

import (
	"os"
	"strings"
	"unicode"

	"github.com/mattn/go-isatty"
	"golang.org/x/text/width"

	"github.com/brood/brood/internal/text"
)

// The screen has three columns: a label, a figure, and words.
const (
	screenWidth  = 80
	screenHeight = 24
	labelWidth   = 10
	figureWidth  = 10
	wordsWidth   = screenWidth - (2 + labelWidth + figureWidth + 2)
)

// Style says what the reader's screen can show.
type Style struct {
	Colour bool
	// Blocks allows Unicode's block elements, for small charts.
	Blocks bool
}

// StyleFor returns the style for a file, by its kind and the environment.
func StyleFor(file *os.File) Style {
	var style Style
	if conn, err := file.SyscallConn(); err == nil && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb" {
		// Unlike Fd, this leaves the mode of a shared descriptor alone.
		_ = conn.Control(func(fd uintptr) { style.Colour = isatty.IsTerminal(fd) })
	}
	for _, name := range []string{"LC_ALL", "LC_CTYPE", "LANG"} {
		if locale := strings.ToLower(os.Getenv(name)); locale != "" {
			style.Blocks = strings.Contains(locale, "utf-8") || strings.Contains(locale, "utf8")
			break
		}
	}
	return style
}

// ink is the parameter of an SGR sequence.
type ink string

const (
	plain  ink = ""
	bold   ink = "1"
	faint  ink = "2"
	red    ink = "1;31"
	green  ink = "32"
	yellow ink = "1;33"
	cyan   ink = "36"
	strong ink = "1;36"
)

func (s Style) paint(colour ink, words string) string {
	if !s.Colour || colour == plain || strings.TrimSpace(words) == "" {
		return words
	}
	return "\x1b[" + string(colour) + "m" + words + "\x1b[0m"
}

// screen collects lines. Every untrusted word reaches it through wrap.
type screen struct {
	Style
	lines []string
}

// line adds a row whose words are already safe and fit.
func (s *screen) line(label, figure string, colour ink, words string) {
	labelInk := plain
	if colour == red || colour == yellow {
		labelInk = colour
	}
	gap := strings.Repeat(" ", max(labelWidth+figureWidth-len(label)-len(figure), 1))
	row := "  " + s.paint(labelInk, label) + gap + s.paint(colour, figure) + "  " + words
	s.lines = append(s.lines, strings.TrimRight(row, " "))
}

// row adds words on at most height lines.
func (s *screen) row(label, figure string, colour ink, words string, height int) {
	for _, part := range wrap(words, wordsWidth, height) {
		s.line(label, figure, colour, part)
		label, figure = "", ""
	}
}

// note adds lesser words below a row.
func (s *screen) note(words string, height int) {
	if words == "" {
		return
	}
	for _, part := range wrap(words, wordsWidth, height) {
		s.line("", "", plain, s.paint(faint, part))
	}
}

// gap adds an empty line, unless there is one.
func (s *screen) gap() {
	if len(s.lines) > 0 && s.lines[len(s.lines)-1] != "" {
		s.lines = append(s.lines, "")
	}
}

func (s *screen) String() string { return strings.Join(s.lines, "\n") + "\n" }

// wrap makes words safe and breaks them into lines. If they need more than
// height, the last line loses its middle.
func wrap(words string, limit, height int) []string {
	var lines []string
	for {
		// A break can bring "::" to the start of a line, so each is checked.
		words = text.Safe(words)
		if columns(words) <= limit {
			return append(lines, words)
		}
		if len(lines) == height-1 {
			return append(lines, squeeze(words, limit))
		}
		cut := breakAt(words, len(prefix(words, limit)))
		lines = append(lines, words[:cut])
		words = strings.TrimLeft(words[cut:], " ")
	}
}

// breakAt finds the last space up to end that parts no figure from its noun.
func breakAt(words string, end int) int {
	for i := end; i > end/2; i-- {
		if words[i] == ' ' && !unicode.IsDigit(rune(words[i-1])) && !strings.HasSuffix(words[:i], "(pid") {
			return i
		}
	}
	return end
}

// squeeze fits safe words into limit columns by leaving out their middle.
func squeeze(words string, limit int) string {
	if columns(words) <= limit {
		return words
	}
	head := prefix(words, (limit-3)*3/5) + "..."
	return head + strings.TrimPrefix(words, prefix(words, columns(words)-(limit-columns(head))+1))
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
