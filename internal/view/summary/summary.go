// Package summary renders a report for a terminal or a CI log.
package summary

import (
	"io"
	"slices"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/view/digest"
)

// density is how many entries each section shows.
type density struct {
	kinds, browsers, heaviest, marks, problems, running int
	// spaced puts empty lines between the parts.
	spaced bool
}

const mostEntries = 5

// The densities to try, from the fullest. For a job that did not run to its end,
// what ran at the last moment is worth more than the rankings of the whole job.
var (
	endedDensities = []density{
		{5, 3, 3, 5, 5, 0, true}, {4, 3, 3, 5, 5, 0, true}, {4, 2, 2, 3, 3, 0, true}, {3, 2, 2, 3, 3, 0, true},
		{0, 2, 3, 3, 3, 0, true}, {0, 1, 2, 3, 2, 0, true}, {0, 1, 2, 2, 2, 0, false}, {0, 1, 1, 2, 1, 0, false},
	}
	interruptedDensities = []density{
		{4, 2, 3, 3, 5, 5, true}, {4, 1, 0, 3, 3, 5, true}, {3, 0, 0, 0, 3, 5, true}, {0, 0, 0, 0, 3, 4, true},
		{0, 0, 0, 0, 2, 3, true}, {0, 0, 0, 0, 2, 3, false}, {0, 0, 0, 0, 1, 2, false},
	}
)

// Write renders the fullest summary that fits 24 lines of 80 columns. Only a
// job with problems of many kinds needs more lines, and their number is bounded.
func Write(w io.Writer, r *report.Report, style Style) error {
	d := digest.New(r, mostEntries)
	var page *page
	densities := endedDensities
	if digest.Interrupted(r) {
		densities = interruptedDensities
	}
	for _, room := range densities {
		if page = layOut(r, d, room, style); len(page.lines) <= screenHeight {
			break
		}
	}
	_, err := io.WriteString(w, page.String())
	return err
}

// WriteQuiet renders only what must not go unseen: why brood ended the job, gates that
// failed or are unproven, warnings, and a loss of events. Each is one line, however long.
func WriteQuiet(w io.Writer, r *report.Report, style Style) error {
	s := screen{Style: style}
	s.logStop(r.Job.Stopped)
	s.logGates(r.Gates)
	for _, warning := range r.Warnings {
		s.logLine(yellow, "warning:", warning)
	}
	told := slices.ContainsFunc(r.Gates, func(g report.Gate) bool { return g.Name == "require-complete" })
	// Polling is never complete, and brood already warned when it chose to poll.
	if !r.Evidence.Complete && r.Source != "procfs" && !told {
		s.logLine(yellow, "the evidence is incomplete:", r.Evidence.Why())
	}
	_, err := io.WriteString(w, s.String())
	return err
}

type page struct {
	screen
	r    *report.Report
	d    *digest.Digest
	room density
}

func layOut(r *report.Report, d *digest.Digest, room density, style Style) *page {
	p := &page{screen{Style: style}, r, d, room}
	p.headline(d.Headline)
	for _, part := range []func(){p.ending, p.totals, p.memoryUse, p.problems, p.verdicts} {
		if room.spaced {
			p.gap()
		}
		part()
	}
	return p
}

func (p *page) verdicts() {
	p.gates(p.r.Gates)
	if p.r.Job.UncountedWork() != "" && slices.ContainsFunc(p.r.Gates, hasPassed) {
		p.note("without what a daemon did for the job", 1)
	}
	figure, colour := "complete", green
	if !p.r.Evidence.Complete {
		figure, colour = "incomplete", yellow
	}
	p.row("Evidence", figure, colour, digest.Evidence(p.r), 5)
}
