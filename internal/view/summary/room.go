package summary

import "slices"

// part is something of which a summary can show more or less.
type part int

const (
	// problems is the length of each list of deaths, leaks and the like.
	problems part = iota
	running
	failed
	retried
	slowest
	// kinds is the number of rows that divide the peak.
	kinds
	browsers
	heaviest
	grewMost
	keptMost

	// A summary has each of the following, or not.
	gaps
	tally
	// otherPeaks is the peaks of private memory and of RSS, and what else counts against the limit.
	otherPeaks
	chart
	browserNotes

	parts
)

// room is how much of each part a summary shows.
type room [parts]int

// maxEntries is the most that any list shows.
const maxEntries = 5

// plan says how to fill a screen. It starts from the least that a summary shows. Each wish
// then adds one entry to a part, if that still fits, so the most useful come first.
type plan struct {
	least  room
	wishes []part
}

var (
	endedPlan = plan{
		least: room{problems: 1, failed: 1, retried: 1, slowest: 1},
		wishes: slices.Concat(
			[]part{problems, retried, failed, retried, failed, tally, grewMost, kinds, slowest, keptMost, problems},
			[]part{retried, retried, slowest, gaps, browsers, heaviest, otherPeaks, grewMost, kinds, kinds},
			[]part{grewMost, chart, problems, failed, problems, failed, keptMost, heaviest, browsers, browserNotes},
			[]part{kinds, slowest, slowest, heaviest, kinds, browsers, grewMost, grewMost, keptMost},
		),
	}
	// For a job that did not run to its end, what ran at the last moment is worth more than the rankings.
	interruptedPlan = plan{
		least: room{problems: 1, running: 2, failed: 1, retried: 1},
		wishes: slices.Concat(
			[]part{running, problems, gaps, running, problems, running, otherPeaks, retried, failed, kinds, tally},
			[]part{slowest, grewMost, chart, kinds, kinds, problems, problems, retried, failed, browsers, keptMost},
			[]part{slowest, grewMost, slowest, grewMost, kinds, heaviest, heaviest, heaviest, browsers, browserNotes},
		),
	}
)

// fullest returns the page that grants the most wishes on one screen.
func fullest(attempt func(room) *page, interrupted bool) *page {
	plan := endedPlan
	if interrupted {
		plan = interruptedPlan
	}
	all := plan.least
	for _, wish := range plan.wishes {
		all[wish]++
	}
	if p := attempt(all); p.fits() {
		return p
	}
	best := attempt(plan.least)
	for _, wish := range plan.wishes {
		more := best.room
		more[wish]++
		// An entry is free where it replaces a line such as "and 1 more death", also on a page that is too long.
		if p := attempt(more); p.fits() || len(p.lines) <= len(best.lines) {
			best = p
		}
	}
	return best
}
