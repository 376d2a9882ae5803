// Package summary renders a report or a diff for a terminal or a CI log.
// It never cuts a name, but wraps it.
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

const maxEntries = 5

// The densities to try, from the fullest. For a job that did not run to its end,
// what ran at the last moment is worth more than the rankings of the whole job.
var (
	endedDensities = []density{
		{kinds: 5, browsers: 3, heaviest: 3, marks: 5, problems: 5, spaced: true},
		{kinds: 4, browsers: 3, heaviest: 3, marks: 5, problems: 5, spaced: true},
		{kinds: 4, browsers: 2, heaviest: 2, marks: 3, problems: 3, spaced: true},
		{kinds: 3, browsers: 2, heaviest: 2, marks: 3, problems: 3, spaced: true},
		{browsers: 2, heaviest: 3, marks: 3, problems: 3, spaced: true},
		{browsers: 1, heaviest: 2, marks: 3, problems: 2, spaced: true},
		{browsers: 1, heaviest: 2, marks: 2, problems: 2},
		{browsers: 1, heaviest: 1, marks: 2, problems: 1},
	}
	interruptedDensities = []density{
		{running: 5, problems: 5, kinds: 4, browsers: 2, heaviest: 3, marks: 3, spaced: true},
		{running: 5, problems: 3, kinds: 4, browsers: 1, marks: 3, spaced: true},
		{running: 5, problems: 3, kinds: 3, spaced: true},
		{running: 4, problems: 3, spaced: true},
		{running: 3, problems: 2, spaced: true},
		{running: 3, problems: 2},
		{running: 2, problems: 1},
	}
)

// Write renders the fullest summary that fits 24 lines of 80 columns. Only a job
// with very long names, or with problems of many kinds, needs more lines.
func Write(w io.Writer, r *report.Report, style Style) error {
	d := digest.New(r, maxEntries)
	var page *page
	densities := endedDensities
	if r.Job.Interrupted() {
		densities = interruptedDensities
	}
	for _, room := range densities {
		page = layOut(r, d, room, style)
		height := len(page.lines)
		if !style.Terminal {
			height -= page.wrappedLines // A log has no lower edge, so long names cost it no entries.
		}
		if height <= screenHeight {
			break
		}
	}
	return page.writeTo(w)
}

// WriteQuiet renders only what must not go unseen: why brood ended the job, gates that
// failed or are unproven, warnings, and a loss of events. Each is one line, however long.
func WriteQuiet(w io.Writer, r *report.Report, style Style) error {
	s := screen{Style: style}
	s.logStop(r)
	s.logGates(r.Gates, digest.HowToAllowJob(r))
	for _, warning := range r.Warnings {
		s.logLine(yellow, "warning:", warning)
	}
	// That gate's message gives the reasons too.
	required := slices.ContainsFunc(r.Gates, func(g report.Gate) bool { return g.Name == "require-complete" })
	// Polling is never complete, and brood already warned when it chose to poll.
	if !r.Evidence.Complete && !r.IsPolled() && !required {
		s.logLine(yellow, "the evidence is incomplete:", r.Evidence.Why())
	}
	return s.writeTo(w)
}

// page is one attempt to lay out a report.
type page struct {
	screen
	r     *report.Report
	index *report.Index
	d     *digest.Digest
	room  density
	// wrappedLines counts the lines onto which the names in rankings continue.
	wrappedLines int
}

func layOut(r *report.Report, d *digest.Digest, room density, style Style) *page {
	p := &page{screen: screen{Style: style}, r: r, index: r.Index(), d: d, room: room}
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
	p.gates(p.r.Gates, digest.HowToAllowJob(p.r))
	if p.r.Job.UncountedWork() != "" && slices.ContainsFunc(p.r.Gates, hasPassed) {
		p.note("without what a daemon or its containers did")
	}
	figure, colour := "complete", green
	if !p.r.Evidence.Complete {
		figure, colour = "incomplete", yellow
	}
	p.row("Evidence", figure, colour, digest.Evidence(p.r))
}
