package summary

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/brood/brood/internal/report/history"
	"github.com/brood/brood/internal/text"
	"github.com/brood/brood/internal/view/digest"
)

// WriteHistory renders the most important findings of a history, on about one screen.
func WriteHistory(w io.Writer, h *history.History, style Style) error {
	jobs := digest.JobHistories(h)
	var s screen
	// Fewer entries make room first, and then fewer jobs in full.
	for _, room := range []struct{ jobs, entries int }{{4, 5}, {4, 3}, {3, 2}, {2, 2}, {1, 2}} {
		s = screen{Style: style}
		s.history(jobs, room.jobs, room.entries)
		if len(s.lines) <= screenHeight+screenHeight/4 {
			break
		}
	}
	if len(h.Damaged) > 0 {
		s.gap()
		label := "Damaged"
		for _, damage := range h.Damaged[:min(len(h.Damaged), maxDamaged)] {
			s.row(label, "", yellow, damage)
			label = ""
		}
		s.others(len(h.Damaged) - maxDamaged)
	}
	return s.writeTo(w)
}

// The summary names so many damaged reports, and so many jobs that it does not show in full.
const (
	maxDamaged   = 3
	maxOtherJobs = 6
)

func (s *screen) history(jobs []digest.JobHistory, inFull, entries int) {
	s.headline(digest.HistoryHeadline(jobs))
	inFull = min(inFull, len(jobs))
	for _, job := range jobs[:inFull] {
		s.jobHistory(job, entries)
	}
	rest := jobs[inFull:]
	if len(rest) > 0 {
		s.gap()
	}
	label := "Other jobs"
	for _, job := range rest[:min(len(rest), maxOtherJobs)] {
		s.row(label, text.Count(len(job.Timeline), "run", "runs"), plain, job.Title+": "+countFindings(job))
		label = ""
	}
	s.others(len(rest) - maxOtherJobs)
}

func countFindings(job digest.JobHistory) string {
	var parts []string
	add := func(count int, one, many string) {
		if count > 0 {
			parts = append(parts, text.Count(count, one, many))
		}
	}
	if !job.Searched {
		parts = append(parts, "too few runs")
	} else if job.Calm() != "" {
		parts = append(parts, "no rise")
	}
	add(len(job.Steps), "step", "steps")
	add(len(job.Creeps), "creep", "creeps")
	add(len(job.Flaky), "flaky test", "flaky tests")
	add(len(job.Warnings), "warning", "warnings")
	return strings.Join(parts, ", ")
}

func (s *screen) jobHistory(job digest.JobHistory, entries int) {
	s.gap()
	for _, part := range wrap(job.Title+" ("+job.Extent()+")", screenWidth-2) {
		s.lines = append(s.lines, "  "+s.paint(bold, part))
	}
	for _, trend := range job.Trends {
		label := map[history.Figure]string{
			history.PeakMemory: "Memory", history.PeakPrivate: "Private", history.CPU: "CPU time", history.Duration: "Wall time",
		}[trend.Figure]
		s.line(label, digest.Level(trend), bold, s.trend(trend))
	}
	if !job.Searched {
		s.row("Steps", "unknown", plain, job.Calm())
	}
	s.rises("Step", red, job.Steps, entries)
	s.rises("Creep", yellow, job.Creeps, entries)
	label := "Flaky"
	for _, flaky := range job.Flaky[:min(len(job.Flaky), entries)] {
		s.row(label, digest.FlakyRuns(flaky), yellow, `runs of "`+flaky.Mark+`", `+digest.StarvedFailures(flaky))
		label = ""
	}
	s.others(len(job.Flaky) - entries)
	for _, warning := range job.Warnings {
		s.note(digest.Capitalise(warning) + ".")
	}
}

func (s *screen) rises(label string, colour textStyle, rises []digest.Rise, entries int) {
	for _, r := range rises[:min(len(rises), entries)] {
		s.row(label, r.Size(), colour, fmt.Sprintf("%s: %s, from %s to %s", r.When, r.What(), r.Old(), r.New())+r.Beside())
		label = ""
	}
	s.others(len(rises) - entries)
}

func (s *screen) others(count int) {
	if count > 0 {
		s.note("and " + text.Number(count) + " more, which --html shows")
	}
}

// trend draws a figure through the runs, and gives its range.
func (s *screen) trend(t *history.Trend) string {
	if len(t.Values) < 2 {
		return ""
	}
	low, high := slices.Min(t.Values), slices.Max(t.Values)
	words := s.paint(faint, t.Figure.Format(low)+" to "+t.Figure.Format(high))
	if !s.Blocks {
		return words
	}
	const maxCells = 30
	cells := make([]float64, min(len(t.Values), maxCells))
	for i := range cells {
		runs := slices.Sorted(slices.Values(t.Values[i*len(t.Values)/len(cells) : (i+1)*len(t.Values)/len(cells)]))
		cells[i] = runs[len(runs)/2]
	}
	// The scale covers at least a third of the figure, so that slight noise looks flat.
	low = slices.Min(cells)
	extent := max(slices.Max(cells)-low, low/3, 1)
	var line strings.Builder
	for _, value := range cells {
		line.WriteRune('▁' + rune(7*(value-low)/extent+0.5))
	}
	return s.paint(cyan, line.String()) + "  " + words
}
