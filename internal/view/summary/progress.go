package summary

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/brood/brood/internal/text"
)

// Progress is a bar on one line of a terminal. Go's libraries for one compile patterns or build tables at start-up,
// which every `brood run` would pay for.
type Progress struct {
	Out   io.Writer
	Style Style
	// Label says what is being done.
	Label string
	drawn time.Time
}

// eraseLine also returns to the line's start.
const eraseLine = "\r\x1b[K"

// Show draws the bar, at most ten times a second.
func (p *Progress) Show(done, total int) {
	if time.Since(p.drawn) < time.Second/10 {
		return
	}
	p.drawn = time.Now()
	const cells = 30
	filled := strings.Repeat("=", cells*done/max(total, 1))
	if p.Style.Blocks {
		filled = bar(uint64(done), uint64(total), cells)
	}
	filled = p.Style.paint(cyan, filled) + strings.Repeat(" ", cells-columns(filled))
	_, _ = fmt.Fprintf(p.Out, "%s%s [%s] %s of %s", eraseLine, p.Label, filled, text.Number(done), text.Number(total))
}

// Erase removes the bar, if there is one.
func (p *Progress) Erase() {
	if !p.drawn.IsZero() {
		_, _ = io.WriteString(p.Out, eraseLine)
	}
}
