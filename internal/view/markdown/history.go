package markdown

import (
	"io"

	"github.com/brood/brood/internal/report/history"
	"github.com/brood/brood/internal/text"
	"github.com/brood/brood/internal/view/digest"
)

// WriteHistory renders a history in at most room bytes.
func WriteHistory(w io.Writer, h *history.History, room int) error {
	jobs := digest.JobHistories(h)
	return fit(w, room, escape(digest.HistoryHeadline(jobs)), func(d *document, rows int) {
		for _, damage := range h.Damaged[:min(len(h.Damaged), rows)] {
			d.alert("WARNING", "Left out: "+escape(damage))
		}
		d.more(len(h.Damaged) - rows)
		for _, job := range jobs[:min(len(jobs), rows)] {
			d.jobHistory(job, min(rows, 20))
		}
		if len(jobs) > rows {
			d.block("And %s.", text.Count(len(jobs)-rows, "more job", "more jobs"))
		}
		d.block("From %s.", digest.HistoryBasis(h))
	})
}

func (d *document) jobHistory(job digest.JobHistory, rows int) {
	d.block("#### %s (%s)", escape(job.Title), escape(job.Extent()))
	var headings, levels []string
	for _, trend := range job.Trends {
		headings = append(headings, digest.Capitalise(trend.Figure.Name())+":")
		levels = append(levels, digest.Level(trend))
	}
	if len(levels) > 0 {
		d.table(headings, [][]string{levels})
	}
	if calm := job.Calm(); calm != "" {
		d.block("%s.", digest.Capitalise(calm))
	}
	d.rises("Stepped up", job.Steps, rows)
	d.rises("Crept up", job.Creeps, rows)
	var cells [][]string
	for _, flaky := range job.Flaky[:min(len(job.Flaky), rows)] {
		cells = append(cells, []string{
			escape(flaky.Mark), digest.FlakyRuns(flaky), digest.StarvedFailures(flaky), escape(digest.LastFailure(flaky)),
		})
	}
	if len(cells) > 0 {
		d.table([]string{"Flaky test", "Runs:", "CPU", "Last failure"}, cells)
		d.more(len(job.Flaky) - rows)
	}
	for _, warning := range job.Warnings {
		d.block("%s.", escape(digest.Capitalise(warning)))
	}
}

func (d *document) rises(title string, rises []digest.Rise, rows int) {
	var cells [][]string
	for _, r := range rises[:min(len(rises), rows)] {
		cells = append(cells, []string{escape(r.When), escape(r.What() + r.Beside()), r.Old(), r.New(), r.Size()})
	}
	if len(cells) > 0 {
		d.table([]string{title, "What", "Before:", "After:", "Change:"}, cells)
		d.more(len(rises) - rows)
	}
}
