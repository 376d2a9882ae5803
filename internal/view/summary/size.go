package summary

import (
	"io"

	"github.com/brood/brood/internal/report/sizing"
	"github.com/brood/brood/internal/view/digest"
)

// WriteSize renders the advice of brood size, with the answer first.
func WriteSize(w io.Writer, a *sizing.Advice, style Style) error {
	s := screen{Style: style}
	s.headline(digest.SizeHeadline(a))
	s.gap()
	for _, row := range append(digest.SizeRows(a), digest.SizeOfJobs(a, 2*maxEntries)...) {
		s.row(row.Label, row.Figure, bold, row.Words)
	}
	if len(a.Warnings) > 0 {
		s.gap()
	}
	for _, warning := range a.Warnings {
		s.row("Warning", "", yellow, warning)
	}
	return s.writeTo(w)
}

// WriteQuietSize renders only the warnings, and that the runner is too small.
func WriteQuietSize(w io.Writer, a *sizing.Advice, style Style) error {
	s := screen{Style: style}
	if a.Runner != nil && a.Runner.IsTooSmall() {
		s.logLine(yellow, "warning:", digest.SizeHeadline(a))
	}
	for _, warning := range a.Warnings {
		s.logLine(yellow, "warning:", warning)
	}
	return s.writeTo(w)
}
