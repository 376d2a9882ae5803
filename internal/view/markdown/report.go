// Package markdown renders a report, or a diff, for a GitHub job summary.
package markdown

import (
	"io"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/text"
	"github.com/brood/brood/internal/view/digest"
)

// Write renders a report in at most room bytes, with shorter tables if it must.
func Write(w io.Writer, r *report.Report, room int) error {
	short := digest.New(r, mostRows)
	return fit(w, room, func(d *document, rows int) {
		d.block("### brood: %s", title(r))
		if rows == 0 {
			d.block("No room for more.")
			return
		}
		d.block("**Job:** %s", escape(short.Headline))
		d.totals(r)
		d.gates(r.Gates[:min(len(r.Gates), mostRows)])
		if !r.Evidence.Complete {
			d.alert("WARNING", "The evidence is incomplete, "+escape(digest.Evidence(r)))
		}
		warnings, more := short.Warnings.First(min(rows, 10))
		for _, warning := range warnings {
			d.alert("WARNING", "Warning: "+escape(warning.What))
		}
		d.more(more)
		d.sections(short, rows)
		if r.Evidence.Complete {
			d.block("Evidence: complete, %s.", escape(digest.Evidence(r)))
		}
	})
}

func title(r *report.Report) string {
	words := "peak of " + text.MaybeBytes(r.Totals.PeakPrivateBytes) + " in " + digest.Processes(r.Totals.Processes)
	if r.Totals.PeakPrivateBytes == nil {
		words = "unknown peak in " + digest.Processes(r.Totals.Processes)
	}
	if n := r.Totals.Leaked; n > 0 {
		words += ", " + text.Count(n, "leaked", "leaked")
	}
	if n := r.Totals.Crashed; n > 0 {
		words += ", " + text.Count(n, "crashed", "crashed")
	}
	if slices.ContainsFunc(r.Gates, func(g report.Gate) bool { return g.Verdict == report.Failed }) {
		words += ", a gate failed"
	}
	if !r.Evidence.Complete {
		words += " (incomplete)"
	}
	return words
}

func (d *document) alert(kind, escaped string) { d.block("> [!%s]\n> %s", kind, escaped) }

func (d *document) more(n int) {
	if n > 0 {
		d.block("And %s.", text.Count(n, "more", "more"))
	}
}

func (d *document) totals(r *report.Report) {
	t := r.Totals
	headings := []string{"Private peak:", "At most:", "RSS peak:"}
	row := []string{
		"**" + text.MaybeBytes(t.PeakPrivateBytes) + "**" + report.At(t.PeakAt),
		text.MaybeBytes(t.PeakPrivateUpperBytes), text.MaybeBytes(t.PeakRSSBytes),
	}
	if limit := digest.Limit(r); limit != nil {
		headings, row = append(headings, "Cgroup limit:"), append(row, text.Bytes(*limit))
	}
	if r.Job.Open {
		headings, row = append(headings, "Private now:"), append(row, text.MaybeBytes(t.PrivateBytes))
	}
	for _, n := range []int{t.Processes, t.Leaked, t.Crashed} {
		row = append(row, humanize.Comma(int64(n)))
	}
	d.table(append(headings, "Processes:", "Leaked:", "Crashed:"), [][]string{row})
}

func (d *document) gates(gates []report.Gate) {
	var rows [][]string
	for _, gate := range gates {
		sign := "⚠️"
		switch gate.Verdict {
		case report.Passed:
			sign = "✅"
		case report.Failed:
			sign = "❌"
		case report.Unproven:
		}
		rows = append(rows, []string{escape(gate.Name), sign + " " + escape(string(gate.Verdict)), escape(gate.Message)})
	}
	if len(rows) > 0 {
		d.table([]string{"Gate", "Verdict", "Why"}, rows)
	}
}

func (d *document) sections(short *digest.Digest, rows int) {
	few := min(rows, 10)
	d.section("Leaks", short.Leaks, rows, "Holds:", "Tree", "Origin")
	d.section("Crashes", short.Crashes, rows, "Private peak:", "Crash", "Mark")
	d.section("Zombies", short.Zombies, few, "", "Process", "Parent")
	d.section("Kept", short.Kept, few, "Holds:", "Process", "")
	d.section("Profiles", short.Profiles, few, "", "Directory", "Outcome")
	d.section("Heaviest marks", short.Marks, min(rows, 20), "Private peak:", "Mark", "Processes")
	browsers := short.Browsers
	if browsers.Total > few {
		browsers = short.Programs
	}
	d.section("Browsers", browsers, few, "Private peak:", "Browser", "Roles")

	d.block("<details><summary>Who held the memory</summary>")
	if short.Roles.Total > 1 {
		d.section("Roles at the peak", short.Roles, few, "Private:", "Role", "")
	}
	d.section("Processes at the peak", short.Holders, few, "Private:", "Process", "Mark")
	if short.Renderers.Total > 0 {
		d.section("Heaviest renderers", short.Renderers, few, "Private peak:", "Process", "Details")
	} else {
		d.section("Heaviest processes", short.Processes, few, "Private peak:", "Process", "Details")
	}
	d.block("</details>")
}

// section adds a table. A column is left out if it has no heading or no words.
func (d *document) section(title string, section digest.Section, limit int, size, what, detail string) {
	entries, more := section.First(limit)
	if len(entries) == 0 {
		return
	}
	first, last := 0, 3
	if size == "" {
		first = 1
	}
	if detail == "" || !slices.ContainsFunc(entries, func(e digest.Entry) bool { return e.Detail != "" }) {
		last = 2
	}
	var rows [][]string
	for _, e := range entries {
		rows = append(rows, []string{text.MaybeBytes(e.Bytes), escape(e.What), escape(e.Detail)}[first:last])
	}
	d.block("#### %s", title)
	d.table([]string{size, what, detail}[first:last], rows)
	d.more(more)
}
