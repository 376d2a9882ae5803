package markdown

import (
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/text"
	"github.com/brood/brood/internal/view/digest"
)

// ending says why a job did not run to its end, and gives its state at that moment.
func (d *document) ending(r *report.Report, ending digest.Ending, rows int) {
	if stopped := r.Job.Stopped; stopped != nil {
		d.alert("CAUTION", "Stopped at "+stopped.At.String()+": "+escape(digest.WhyStopped(stopped))+".")
	}
	if r.Job.Open {
		d.alert("WARNING", "Open at "+r.Job.Duration.String()+": "+digest.WhyOpen+".")
	}
	if hang := digest.Hang(r); hang != "" {
		d.alert("CAUTION", escape(digest.Capitalise(hang))+".")
	}
	if filled := digest.FilledBy(r); filled != "" {
		d.alert("CAUTION", text.Count(r.Totals.OOMKilled, "OOM kill", "OOM kills")+": "+filled+".")
	}
	d.timed("Open "+ending.Marks.Noun.Many, ending.Marks, rows, "Open for:")
	d.section("Running then", ending.Running, rows, "Held:", "Process", "Details")
	d.section("Ports", ending.Listening, rows, "", "Process", "Ports")
	if ending.Output != "" {
		d.block("**The output pipe** is held by %s.", escape(ending.Output))
	}
}
