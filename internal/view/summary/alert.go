package summary

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/view/digest"
)

// WriteAlert renders a line on an open job, so that the log has it even if the runner dies.
// If stop is nil, the line is a warning about memory. Otherwise it says why the job is
// being stopped and what it waits for, and r may be nil.
func WriteAlert(w io.Writer, r *report.Report, stop *report.Stopped, style Style) error {
	s := screen{Style: style}
	switch {
	case stop == nil:
		s.logLine(yellow, "warning:", digest.CurrentState(r))
	case r == nil:
		s.logLine(red, "stopping the job:", digest.WhyStopped(stop))
	default:
		s.logLine(red, "stopping the job:", digest.WhyStopped(stop)+"; "+digest.CurrentState(r))
		if stop.Cause != report.StoppedByMemory {
			s.logChains(r)
		}
	}
	return s.writeTo(w)
}

// WriteStall warns of an open job that has made no progress for a while, and says what it waits for.
func WriteStall(w io.Writer, r *report.Report, stall time.Duration, style Style) error {
	s := screen{Style: style}
	s.logLine(yellow, "warning:", "no process or test has begun or ended for "+report.MillisOf(stall).String())
	s.logChains(r)
	return s.writeTo(w)
}

// WriteCancelled says what a job waited for when it got a signal that has not ended it yet.
func WriteCancelled(w io.Writer, r *report.Report, style Style) error {
	s := screen{Style: style}
	s.logLine(yellow, "warning:", digest.WhyStopped(r.Job.Stopped)+", and the command still runs")
	s.logChains(r)
	return s.writeTo(w)
}

// WriteAsking announces the stacks of a process, which exits after printing them if isFatal is set.
func WriteAsking(w io.Writer, p *report.Process, isFatal bool, style Style) error {
	s := screen{Style: style}
	words := p.TitleWithPID()
	if isFatal {
		words += ", which then exits"
	}
	s.logLine(yellow, "asking for the stacks of", words)
	return s.writeTo(w)
}

// WriteStacks passes on what an adapter has answered, which may be nothing.
func WriteStacks(w io.Writer, stacks string, style Style) error {
	s := screen{Style: style}
	for line := range strings.Lines(cmp.Or(stacks, "no answer")) {
		if line = strings.TrimRight(line, "\n"); line != "" {
			s.logLine(plain, " ", line)
		}
	}
	return s.writeTo(w)
}

// logChains has the summary's words. Each line names brood, since it stands among the job's own output.
func (s *screen) logChains(r *report.Report) {
	for _, chain := range digest.Stuck(r) {
		label := chain.Label
		for _, line := range chain.Lines {
			s.logLine(yellow, fmt.Sprintf("  %-7s", label), line)
			label = ""
		}
	}
}

// Renderer returns [WriteQuiet] or [Write].
func Renderer(quiet bool) func(io.Writer, *report.Report, Style) error {
	if quiet {
		return WriteQuiet
	}
	return Write
}
