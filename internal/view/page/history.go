package page

import (
	"bufio"
	"encoding/json"
	"io"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/history"
	"github.com/brood/brood/internal/text"
	"github.com/brood/brood/internal/view/digest"
)

// historyPage has its findings in plain tables. Only the charts need scripts.
type historyPage struct {
	writer
	data historyData
}

// WriteHistory renders a history.
func WriteHistory(w io.Writer, h *history.History) error {
	p := &historyPage{writer: writer{bufio.NewWriter(w)}}
	jobs := digest.JobHistories(h)
	return p.frame(digest.HistoryHeadline(jobs), historyStyleSheet(), historyScript(),
		func() { p.body(h, jobs) }, func() error { return json.NewEncoder(p).Encode(p.data) })
}

func (p *historyPage) body(h *history.History, jobs []digest.JobHistory) {
	p.printf(`<header><div><h1><span>brood</span> %s</h1><p>%s</p></div>`,
		escape(digest.HistoryHeadline(jobs)), digest.HistoryBasis(h))
	p.endHeader()
	var damaged []notice
	for _, damage := range h.Damaged {
		damaged = append(damaged, notice{class: report.Unproven, subject: "Left out:", words: damage})
	}
	p.notices("findings", damaged)
	if len(jobs) > 1 {
		p.overview(jobs)
	}
	for i, job := range jobs {
		p.job(i, job)
	}
	p.printf("</main>\n")
	p.footer(`Each dot is a run, and each line the median of the runs between two steps. A tick on the axis is a run that
was left out. Wall time is without what waits for a CPU have cost. A test's growth is the most that it added to its
worker's memory. Drag to zoom, and double-click to see all runs.`)
}

func (p *historyPage) overview(jobs []digest.JobHistory) {
	p.printf(`<section class="history"><h2>Jobs</h2>`)
	p.table([]string{"Job", "Runs:", "Steps:", "Creeps:", "Flaky tests:"}, len(jobs), func(i int) []string {
		job := jobs[i]
		steps, creeps := text.Number(len(job.Steps)), text.Number(len(job.Creeps))
		if !job.Searched {
			steps, creeps = "unknown", "unknown"
		}
		link := `<a href="#` + jobID(i) + `">` + escape(job.Title) + "</a>"
		return []string{link, text.Number(len(job.Timeline)), steps, creeps, text.Number(len(job.Flaky))}
	})
	p.printf("</section>\n")
}

func (p *historyPage) job(position int, job digest.JobHistory) {
	p.data.addJob(job)
	p.printf(`<section class="history" id="%s"><h2>%s <small>%s</small></h2>`,
		jobID(position), escape(job.Title), escape(job.Extent()))
	if calm := job.Calm(); calm != "" {
		p.printf("<p>%s.</p>", digest.Capitalise(calm))
	}
	p.printf(`<div class="charts">`)
	for _, trend := range job.Trends {
		p.chart(job, trend, digest.Capitalise(trend.Figure.Name()))
	}
	p.printf("</div>\n")
	p.rises(job, "Stepped up", job.Steps)
	p.rises(job, "Crept up", job.Creeps)
	if len(job.Flaky) > 0 {
		p.table([]string{"Flaky test", "Runs:", "CPU", "Last failure"}, len(job.Flaky), func(i int) []string {
			f := job.Flaky[i]
			return []string{escape(f.Mark), digest.FlakyRuns(f), digest.StarvedFailures(f), escape(digest.LastFailure(f))}
		})
	}
	for _, warning := range job.Warnings {
		p.printf(`<p class="hint">%s.</p>`, escape(digest.Capitalise(warning)))
	}
	p.runs(job)
	p.printf("</section>\n")
}

// rises writes a table, and the charts of the first few tests in it.
func (p *historyPage) rises(job digest.JobHistory, title string, rises []digest.Rise) {
	if len(rises) == 0 {
		return
	}
	p.table([]string{title, "What", "Before:", "After:", "Change:"}, len(rises), func(i int) []string {
		r := rises[i]
		size := `<b class="bad">` + r.Size() + "</b>"
		return []string{escape(r.When), escape(r.What() + r.Beside()), r.Old(), r.New(), size}
	})
	p.printf(`<div class="charts with-script" hidden>`)
	isDrawn := map[string]bool{}
	for _, r := range rises {
		if r.Mark != nil && r.Trend != nil && !isDrawn[r.What()] {
			isDrawn[r.What()] = true
			p.chart(job, r.Trend, digest.Capitalise(r.What()))
		}
	}
	p.printf("</div>\n")
}

func (p *historyPage) chart(job digest.JobHistory, trend *history.Trend, title string) {
	p.printf(`<figure id="chart-%d"><figcaption>%s <b>%s</b></figcaption></figure>`,
		p.data.addChart(job, trend), escape(title), digest.Level(trend))
}
