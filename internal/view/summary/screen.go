package summary

import (
	"io"
	"os"
	"strings"

	"github.com/mattn/go-isatty"

	"github.com/brood/brood/internal/text"
	"github.com/brood/brood/internal/view/digest"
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
	// Terminal is false for a log or a file.
	Terminal bool
	Colour   bool
	// Blocks allows Unicode's block elements, for small charts.
	Blocks bool
}

// StyleFor returns the style for a file, by its kind and the environment.
func StyleFor(file *os.File) Style {
	var style Style
	if conn, err := file.SyscallConn(); err == nil {
		// Unlike Fd, this leaves the mode of a shared descriptor alone.
		_ = conn.Control(func(fd uintptr) { style.Terminal = isatty.IsTerminal(fd) })
	}
	style.Colour = style.Terminal && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
	for _, name := range []string{"LC_ALL", "LC_CTYPE", "LANG"} {
		if locale := strings.ToLower(os.Getenv(name)); locale != "" {
			style.Blocks = strings.Contains(locale, "utf-8") || strings.Contains(locale, "utf8")
			break
		}
	}
	return style
}

// textStyle is a colour or weight, as the parameter of an ANSI escape sequence.
type textStyle string

const (
	plain  textStyle = ""
	bold   textStyle = "1"
	faint  textStyle = "2"
	red    textStyle = "1;31"
	green  textStyle = "32"
	yellow textStyle = "1;33"
	cyan   textStyle = "36"
	strong textStyle = "1;36"
)

func (s Style) paint(colour textStyle, words string) string {
	if !s.Colour || colour == plain || strings.TrimSpace(words) == "" {
		return words
	}
	return "\x1b[" + string(colour) + "m" + words + "\x1b[0m"
}

// screen collects lines. Its methods make untrusted words safe, except for line.
type screen struct {
	Style
	lines []string
}

// line adds a row whose words are already safe and fit.
func (s *screen) line(label, figure string, colour textStyle, words string) {
	labelStyle := plain
	if colour == red || colour == yellow {
		labelStyle = colour
	}
	gap := strings.Repeat(" ", max(labelWidth+figureWidth-len(label)-len(figure), 1))
	row := "  " + s.paint(labelStyle, label) + gap + s.paint(colour, figure) + "  " + words
	s.lines = append(s.lines, strings.TrimRight(row, " "))
}

// row adds untrusted words, on as many lines as they need.
func (s *screen) row(label, figure string, colour textStyle, words string) {
	for _, part := range wrap(words, wordsWidth) {
		s.line(label, figure, colour, part)
		label, figure = "", ""
	}
}

// note adds faint text below a row.
func (s *screen) note(words string) { s.remark(faint, words) }

// remark adds coloured text below a row.
func (s *screen) remark(colour textStyle, words string) {
	if words == "" {
		return
	}
	for _, part := range wrap(words, wordsWidth) {
		s.line("", "", plain, s.paint(colour, part))
	}
}

// gap adds an empty line, unless there is one.
func (s *screen) gap() {
	if len(s.lines) > 0 && s.lines[len(s.lines)-1] != "" {
		s.lines = append(s.lines, "")
	}
}

func (s *screen) headline(words string) {
	lead := s.paint(bold, "brood:") + " "
	for _, part := range wrap(words, screenWidth-len("brood: ")) {
		s.lines = append(s.lines, lead+part)
		lead = strings.Repeat(" ", len("brood: "))
	}
}

// explain adds a finding whose lines have no figure, and so take that column too.
func (s *screen) explain(e digest.Explanation) {
	label := e.Label
	colour := red
	if e.Remark {
		colour = yellow
	}
	for _, line := range e.Lines {
		for _, part := range wrap(line, screenWidth-2-labelWidth) {
			gap := strings.Repeat(" ", max(labelWidth-len(label), 1))
			s.lines = append(s.lines, "  "+s.paint(colour, label)+gap+part)
			label = ""
		}
	}
}

// logLine adds one "brood:" line that is not wrapped.
func (s *screen) logLine(colour textStyle, subject, words string) {
	s.lines = append(s.lines, "brood: "+s.paint(colour, text.Safe(subject))+" "+text.Safe(words))
}

func (s *screen) writeTo(w io.Writer) error {
	_, err := io.WriteString(w, strings.Join(append(s.lines, ""), "\n"))
	return err
}
