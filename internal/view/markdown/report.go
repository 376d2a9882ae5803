// Package markdown renders a report, or a diff, for a GitHub job summary.
package markdown

import (
	"io"
	"strings"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/text"
	"github.com/brood/brood/internal/view/digest"
)

// Write renders a report in at most room bytes, with shorter tables if it must.
func Write(w io.Writer, r *report.Report, room int) error {
	digested := digest.New(r, maxRows)
	return fit(w, room, title(r, digested), func(d *document, rows int) {
		d.block("**Job:** %s", escape(digested.Headline))
		for _, explanation := range digested.Explanations {
			d.explain(explanation)
		}
		d.ending(r, digested.Ending, min(rows, 10))
		d.gates(r.Gates[:min(len(r.Gates), maxRows)])
		d.findings(digested, rows)
		listed := digested.Deaths.Total + digested.Leaks.Total + digested.Failed.Total + digested.Retried.Total
		if r.Job.Interrupted() || listed > 0 {
			d.block("#### Totals")
		}
		d.totals(r)
		d.notes(r, digested)
		if !r.Evidence.Complete {
			d.alert("WARNING", "The evidence is incomplete, "+escape(digest.Evidence(r)))
		}
		warnings, more := digested.Warnings.First(min(rows, 10))
		for _, warning := range warnings {
			d.alert("WARNING", "Warning: "+escape(warning.What))
		}
		d.more(more)
		d.sections(r, digested, rows)
		if r.Evidence.Complete {
			d.block("Evidence: complete, %s.", escape(digest.Evidence(r)))
		}
	})
}

func title(r *report.Report, digested *digest.Digest) string {
	peak, _ := r.Headline()
	words := digest.PeakName(r) + " of " + text.MaybeBytes(peak) + " in " + text.Processes(r.Totals.Processes)
	if peak == nil {
		words = "unknown peak in " + text.Processes(r.Totals.Processes)
	}
	if stopped := r.Job.Stopped; stopped != nil {
		words = "the job " + digest.HowStopped(stopped) + "; " + words
	} else if r.Job.Open {
		words = "the job had not ended; " + words
	}
	if n := r.Totals.Leaked; n > 0 {
		words += ", " + text.Number(n) + " leaked"
	}
	if n := r.DeathCount(); n > 0 {
		words += ", " + text.Number(n) + " " + strings.ToLower(digest.DeathsTitle(r))
	}
	if starved := digested.Starved; starved != nil && starved.Marks > 0 {
		words += ", " + text.Count(starved.Marks, starved.Noun.One, starved.Noun.Many) + " starved of CPU"
	} else if starved != nil {
		words += ", starved of CPU"
	}
	if blocking := digest.Blocking(r.Gates); len(blocking) > 0 {
		words += ", " + digest.GateTrouble(blocking[0])
	}
	if !r.Evidence.Complete {
		words += " (incomplete)"
	}
	return words
}

func (d *document) alert(kind, escaped string) { d.block("> [!%s]\n> %s", kind, escaped) }

func (d *document) explain(e digest.Explanation) {
	kind := "CAUTION"
	if e.Remark {
		kind = "WARNING"
	}
	lines := make([]string, len(e.Lines))
	for i, line := range e.Lines {
		lines[i] = escape(line)
	}
	// On one line of source, no name can begin a list or a heading.
	d.alert(kind, "**"+e.Label+":** "+strings.Join(lines, "<br>"))
}

func (d *document) more(n int) {
	if n > 0 {
		d.block("And %s more.", text.Number(n))
	}
}

func (d *document) gates(gates []report.Gate) {
	var rows [][]string
	for _, gate := range gates {
		icon := "⚠️"
		switch {
		case gate.Verdict == report.Passed:
			icon = "✅"
		case gate.FailsBuild:
			icon = "❌"
		}
		rows = append(rows, []string{escape(gate.Name), icon + " " + escape(string(gate.Verdict)), escape(gate.Message)})
	}
	if len(rows) > 0 {
		d.table([]string{"Gate", "Verdict", "Why"}, rows)
	}
}

// findings lists what went wrong in the job.
func (d *document) findings(digested *digest.Digest, rows int) {
	if starved := digested.Starved; starved != nil {
		d.alert("WARNING", "Starved: "+escape(starved.String())+".")
	}
	d.section("Deaths", digested.Deaths, rows, "Held:", "Death", "Details")
	d.section("Leaks", digested.Leaks, rows, "Holds:", "Tree", "Origin")
	d.timed("Failed "+digested.Failed.Noun.Many, digested.Failed, min(rows, 20), "Failed after:")
	d.timed("Retried "+digested.Retried.Noun.Many, digested.Retried, min(rows, 20), "Failed after:")
}

func (d *document) sections(r *report.Report, digested *digest.Digest, rows int) {
	few := min(rows, 10)
	peak := digest.PeakTitle(r) + ":"
	d.timed("Slowest "+digested.Slowest.Noun.Many, digested.Slowest, few, "Took:")
	d.section("Zombies", digested.Zombies, few, "", "Process", "Parent")
	d.section("Kept", digested.Kept, few, "Holds:", "Process", "")
	d.section("Profiles", digested.Profiles, few, "", "Directory", "Outcome")
	marks, keptMost := digested.Marks.Notable(), digested.KeptMost
	size, detail := peak, "Processes"
	if r.HasGrowth() {
		size, detail = "Grew by:", "Details"
	}
	d.section(digested.MarksHeading(r), marks, min(rows, 20), size, digest.Capitalise(marks.Noun.One), detail)
	d.section(digested.KeptMostHeading(), keptMost, few, "Kept:", digest.Capitalise(keptMost.Noun.One), "")
	if words := digest.UnknownKept(r); words != "" {
		d.block("%s.", digest.Capitalise(words))
	}
	browsers := digested.Browsers
	if browsers.Total > few {
		browsers = digested.Programs
	}
	d.section("Browsers", browsers, few, peak, "Browser", "Roles")
	d.section("Containers", digested.Containers, few, peak, "Container", "Details")

	d.block("<details><summary>Who held the memory</summary>")
	// A breakdown is never cut, since it must add up.
	parts := max(few, 3)
	if kinds := digested.Kinds.Fit(parts); kinds.Total > 1 {
		d.section("Parts of the peak", kinds, parts, "Held:", "Part", "Details")
	}
	d.section("Processes at the peak", digested.Holders.Fit(parts), parts, "Held:", "Process", "Details")
	if digested.Renderers.Total > 0 {
		d.section("Heaviest renderers", digested.Renderers.Notable(), few, "Private peak:", "Process", "Details")
	} else {
		d.section("Heaviest processes", digested.Processes.Notable(), few, "Private peak:", "Process", "Details")
	}
	d.block("</details>")
}
