package page

import (
	"cmp"
	"strings"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/text"
	"github.com/brood/brood/internal/view/digest"
)

// shownFindings are visible at first, and the rest of a table on request.
const shownFindings = 12

// table writes n rows of escaped cells. A heading that ends in ":" is aligned right.
func (p *historyPage) table(headings []string, n int, row func(i int) []string) {
	p.rows(headings, 0, min(n, shownFindings), row)
	if n > shownFindings {
		p.foldedRows(text.Number(n-shownFindings)+" more", headings, shownFindings, n, row)
	}
}

func (p *historyPage) foldedRows(summary string, headings []string, from, to int, row func(i int) []string) {
	p.printf("<details><summary>%s</summary>", summary)
	p.rows(headings, from, min(to, maxRows), row)
	if to > maxRows {
		p.printf(`<p class="hint">The JSON has the other %s.</p>`, text.Number(to-maxRows))
	}
	p.printf("</details>\n")
}

func (p *historyPage) rows(headings []string, from, to int, row func(i int) []string) {
	alignments := make([]string, len(headings))
	p.printf(`<div class="scrolls"><table cellpadding="4"><tr>`)
	for i, heading := range headings {
		name, isFigure := strings.CutSuffix(heading, ":")
		alignments[i] = `align="left"`
		if isFigure {
			alignments[i] = `align="right" nowrap`
		}
		p.printf("<th %s>%s</th>", alignments[i], name)
	}
	p.printf("</tr>\n")
	for n := from; n < to; n++ {
		p.printf("<tr>")
		for i, cell := range row(n) {
			p.printf("<td %s>%s</td>", alignments[i], cell)
		}
		p.printf("</tr>\n")
	}
	p.printf("</table></div>\n")
}

// runs lists a job's runs, the latest first.
func (p *historyPage) runs(job digest.JobHistory) {
	n := len(job.Timeline)
	if n == 0 {
		return
	}
	millis := func(time *report.Millis) string {
		if time == nil {
			return "unknown"
		}
		return time.String()
	}
	headings := []string{"Started", "Run", "Peak:", "CPU time:", "Duration:", "Notes"}
	p.foldedRows("The runs", headings, 0, n, func(i int) []string {
		run := job.Timeline[n-1-i]
		var notes []string
		if run.LeftOut != nil {
			notes = append(notes, "left out, as it "+*run.LeftOut)
		}
		if len(job.Setups) > 1 {
			notes = append(notes, job.Setups[run.Setup])
		}
		return []string{
			started(run), escape(digest.RunName(run)), text.MaybeBytes(cmp.Or(run.PeakMemoryBytes, run.PeakPrivateBytes)),
			millis(run.CPU), millis(run.Duration), escape(strings.Join(notes, "; ")),
		}
	})
}
