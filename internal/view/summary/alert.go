package summary

import (
	"io"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/view/digest"
)

// WriteAlert renders one line on an open job, so that the log has it even if the runner dies.
// If stop is nil, the line is a warning about memory. Otherwise it says why the job is
// being stopped, and r may be nil.
func WriteAlert(w io.Writer, r *report.Report, stop *report.Stopped, style Style) error {
	s := screen{Style: style}
	switch {
	case stop == nil:
		s.logLine(yellow, "warning:", digest.CurrentState(r))
	case r == nil:
		s.logLine(red, "stopping the job:", digest.WhyStopped(stop))
	default:
		s.logLine(red, "stopping the job:", digest.WhyStopped(stop)+"; "+digest.CurrentState(r))
	}
	return s.writeTo(w)
}

// Renderer returns [WriteQuiet] or [Write].
func Renderer(quiet bool) func(io.Writer, *report.Report, Style) error {
	if quiet {
		return WriteQuiet
	}
	return Write
}
