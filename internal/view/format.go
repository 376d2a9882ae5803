// Package view lists the formats in which brood saves a report or a diff. The
// packages below it render one format each, and package output writes them.
package view

import (
	"io"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/diff"
	"github.com/brood/brood/internal/report/history"
	"github.com/brood/brood/internal/report/sizing"
	"github.com/brood/brood/internal/view/annotations"
	"github.com/brood/brood/internal/view/markdown"
	"github.com/brood/brood/internal/view/page"
)

// Format is one output flag, and how its file is made.
type Format struct {
	// Flag is the flag's name, without dashes.
	Flag string
	// Help is the flag's help text, with %s for the document, such as "report".
	Help string
	// Append adds to an existing file, which is otherwise replaced.
	Append bool
	// MaxBytes is the size that the whole file must stay within, or 0 for no limit.
	// A renderer's argument room is how much of that is left.
	MaxBytes int
	Report   func(w io.Writer, r *report.Report, room int) error
	// Diff is nil if brood diff does not offer the format.
	Diff func(w io.Writer, d *diff.Diff, room int) error
	// Size is the same for brood size.
	Size func(w io.Writer, a *sizing.Advice, room int) error
	// History is the same for brood history.
	History func(w io.Writer, h *history.History, room int) error
}

// Formats gives every command that writes a report its output flags.
var Formats = []Format{
	{
		Flag: "json", Help: "write the %s as JSON to FILE (- is stdout)",
		Report: anySize(report.WriteJSON), Diff: anySize(diff.WriteJSON), Size: anySize(sizing.WriteJSON),
		History: anySize(history.WriteJSON),
	},
	{
		Flag: "html", Help: "write the %s as one offline web page to FILE",
		Report: anySize(page.Write), History: anySize(page.WriteHistory),
	},
	{
		Flag: "markdown", Help: "append the %s to FILE, such as $GITHUB_STEP_SUMMARY",
		Append: true, MaxBytes: markdown.MaxBytes,
		Report: markdown.Write, Diff: markdown.WriteDiff, History: markdown.WriteHistory,
	},
	{
		Flag: "annotations", Help: "write what went wrong in the %s to FILE, as workflow commands for GitHub",
		Report: anySize(annotations.Write), Diff: anySize(annotations.WriteDiff),
	},
}

// anySize adapts the renderer of a format that has no MaxBytes.
func anySize[T any](render func(io.Writer, T) error) func(io.Writer, T, int) error {
	return func(w io.Writer, document T, _ int) error { return render(w, document) }
}
