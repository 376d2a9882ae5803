// Package summary renders a report or a diff for a terminal or a CI log.
// It never cuts a name, but wraps it.
package summary

import (
	"io"
	"slices"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/text"
	"github.com/brood/brood/internal/view/digest"
)

// Write renders the fullest summary that fits 24 lines of 80 columns. Only a job
// with very long names, or with problems of many kinds, needs more lines.
func Write(w io.Writer, r *report.Report, style Style) error {
	d := digest.New(r, maxEntries)
	index := r.Index()
	attempt := func(room room) *page {
		p := &page{screen: screen{Style: style}, r: r, index: index, d: d, room: room}
		p.layOut()
		return p
	}
	return fullest(attempt, r.Job.Interrupted()).writeTo(w)
}

// WriteQuiet renders only what must not go unseen: why brood ended the job, gates that failed or are unproven,
// tests that failed while starved, warnings, and a loss of events. Each is one line, however long.
func WriteQuiet(w io.Writer, r *report.Report, style Style) error {
	s := screen{Style: style}
	s.logStop(r)
	s.logGates(r.Gates, digest.HowToAllowJob(r))
	if harm := digest.Harm(r); harm != "" {
		s.logLine(yellow, "starved:", harm)
	}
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
	room  room
	// overlong counts the lines that the names in rankings take beyond their third.
	overlong int
}

// layOut puts the findings first, then the figures of the whole job, then the rankings.
func (p *page) layOut() {
	p.headline(p.d.Headline)
	for _, explanation := range p.d.Explanations {
		p.explain(explanation)
	}
	for _, section := range []func(){p.findings, p.totals, p.rankings, p.remarks} {
		if p.room[gaps] > 0 {
			p.gap()
		}
		section()
	}
}

// fits reports whether the page is at most one screen.
func (p *page) fits() bool {
	if p.Terminal {
		return len(p.lines) <= screenHeight
	}
	return len(p.lines)-p.overlong <= screenHeight // A log has no lower edge, so very long names cost it no entries.
}

// findings lists what went wrong, and what brood did about it.
func (p *page) findings() {
	d := p.d
	n := p.room[problems]
	p.ending()
	p.troubledGates(p.r.Gates, digest.HowToAllowJob(p.r))
	p.listInline(digest.DeathsTitle(p.r), red, d.Deaths, n, "death", "deaths")
	p.listWithNotes("Leaked", red, d.Leaks, n, "leaked tree", "leaked trees")
	if d.Left != nil {
		p.row("Left", text.MaybeBytes(d.Left.Bytes), yellow, d.Left.What)
	}
	p.listInline("Zombies", yellow, d.Zombies, min(n, 3), "zombie", "zombies")
	p.listInline("Profiles", plain, d.Profiles, min(n, 3), "profile", "profiles")
	if !p.r.Job.Interrupted() {
		p.starved()
	}
	p.tries("Failed", red, d.Failed, p.room[failed])
	p.tries("Retried", yellow, d.Retried, p.room[retried])
}

// remarks lists what is as the user has asked, and what limits the figures.
func (p *page) remarks() {
	p.listInline("Kept", plain, p.d.Kept, min(p.room[problems], 2), "process", "processes")
	p.listInline("Warning", yellow, p.d.Warnings, max(p.room[problems], 3), "warning", "warnings")
	p.passedGates("Gates", p.r.Gates)
	if p.r.Job.UncountedWork() != "" && slices.ContainsFunc(p.r.Gates, hasPassed) {
		p.note("without what a daemon or its containers did")
	}
	figure, colour := "complete", green
	if !p.r.Evidence.Complete {
		figure, colour = "incomplete", yellow
	}
	p.row("Evidence", figure, colour, digest.Evidence(p.r))
}
