package page

import (
	"fmt"
	"html"
	"slices"
	"strings"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/text"
	"github.com/brood/brood/internal/view/digest"
)

func (p *page) body() {
	d := p.d
	p.printf(`<header><div><h1><span>brood</span> `)
	if verdict := p.verdict(); verdict != "" {
		p.printf(`<mark>%s</mark> `, escape(verdict))
	}
	p.printf(`%s</h1><p>%s</p></div>`, escape(d.Headline), escape(p.jobDetails()))
	p.printf("<button id=\"theme\" class=\"with-script\" type=\"button\" hidden>Switch theme</button></header>\n<main>\n")
	p.ending()
	p.tiles()
	p.table("leaks", "Leaks", d.Leaks, asProblem)
	p.notices()
	p.table("crashes", "Deaths", d.Deaths, asProblem)
	p.memory()
	p.printf(`<div class="columns">`)
	p.table("marks", d.MarksHeading(p.r), d.Marks, withBars)
	p.table("kept-most", d.KeptMostHeading(), d.KeptMost, withBars)
	p.table("holders", "Who held what at the peak", d.Holders.Fit(maxRows), withBars)
	if d.Renderers.Total > 0 {
		p.table("renderers", "Heaviest renderers", d.Renderers, withBars)
	} else {
		p.table("heaviest", "Heaviest processes", d.Processes, withBars)
	}
	p.table("browsers", "Browsers", d.Browsers, twoLines)
	p.table("containers", "Containers", d.Containers, withBars)
	p.table("kept", "Kept running", d.Kept, twoLines)
	p.table("zombies", "Zombies", d.Zombies, noSizes)
	p.table("profiles", "Profiles", d.Profiles, noSizes)
	p.table("folded", "Folded processes, by their heaviest", d.Folded, withBars)
	p.printf("</div>\n%s</main>\n", treeMarkup)
	p.printf(`<footer><p>Private memory is anonymous memory plus swap.
Shared memory is tmpfs, memfds and shared segments.
Page cache, kernel memory and the GPU's are in neither. A single process's figures are private.</p>
<details><summary>The chart is drawn by uPlot, under the MIT licence</summary><pre>%s</pre></details></footer>
`, html.EscapeString(uplotLicence))
}

// verdict leads the heading if a gate fails the build, since the command may well have passed.
func (p *page) verdict() string {
	blocking := digest.Blocking(p.r.Gates)
	if len(blocking) == 0 {
		return ""
	}
	var names []string
	for _, gate := range blocking {
		if gate.Verdict == blocking[0].Verdict {
			names = append(names, "--"+gate.Name)
		}
	}
	return fmt.Sprintf("%s %s:", blocking[0].Verdict, strings.Join(names, ", "))
}

func (p *page) jobDetails() string {
	job := p.r.Job
	host := p.r.Host
	var parts []string
	if !job.StartedAt.IsZero() {
		parts = append(parts, job.StartedAt.UTC().Format("2006-01-02 15:04:05 UTC"))
	}
	if ci := job.CI; ci != nil {
		parts = append(parts, ci.System, ci.Project, ci.Job, ci.Run, ci.Commit)
	}
	parts = append(parts, host.Name)
	if host.Kernel != "" {
		parts = append(parts, "Linux "+host.Kernel+" "+host.Arch)
	}
	if p.r.Evidence.Complete {
		parts = append(parts, "complete evidence "+digest.Evidence(p.r))
	}
	return strings.Join(slices.DeleteFunc(parts, func(s string) bool { return s == "" }), " · ")
}

func (p *page) notice(class, subject, words string) {
	p.printf("<p class=\"notice %s\"><b>%s</b> %s</p>\n", class, escape(subject), escape(words))
}

func (p *page) notices() {
	for _, gate := range p.r.Gates[:min(len(p.r.Gates), maxRows)] {
		class := report.Unproven
		if gate.Verdict == report.Passed || gate.Verdict == report.Failed {
			class = gate.Verdict
		}
		p.notice(string(class), fmt.Sprintf("--%s %s:", gate.Name, gate.Verdict), gate.Message)
	}
	if words := digest.Workers(p.r); words != "" {
		p.notice("", "Workers:", words)
	}
	if words := digest.UnknownKept(p.r); words != "" {
		p.notice("", "Tests:", words)
	}
	if caveat := digest.Caveat(p.r); caveat != "" {
		p.notice("unproven", "Memory:", caveat)
	}
	if left := p.d.Left; left != nil {
		p.notice("unproven", "Left:", text.MaybeBytes(left.Bytes)+" "+left.What)
	}
	if !p.r.Evidence.Complete {
		p.notice("unproven", "The evidence is incomplete,", digest.Evidence(p.r))
	}
	for _, warning := range p.d.Warnings.Entries {
		p.notice("unproven", "Warning:", warning.What)
	}
}

func (p *page) memory() {
	title := "Private memory by role"
	if digest.ChartsShared(p.r) {
		title = "Memory over time"
	}
	p.printf(`<section id="memory"><h2>%s</h2>`, title)
	if len(p.r.Timeline) == 0 {
		p.printf("<p class=\"hint\">This report has no samples over time.</p></section>\n")
		return
	}
	p.staticChart(p.chart)
	p.printf(`<div class="with-script" hidden><div id="zoom" class="tools">
<span class="hint" id="chart-keys">Drag or press + and − to zoom, 0 to reset, and ← → to move.</span>
<button id="earlier" type="button" aria-label="Earlier">←</button>
<button id="later" type="button" aria-label="Later">→</button>
<button id="zoom-in" type="button" aria-label="Zoom in">+</button>
<button id="zoom-out" type="button" aria-label="Zoom out">−</button>
<button id="zoom-reset" type="button">Whole job</button></div>
<div id="chart" tabindex="0" role="application" aria-label="Chart of memory over time"
 aria-describedby="chart-keys"></div>
<p id="legend"></p></div></section>
`)
}

// layout is how a table shows its entries. Its value is the table's classes in the style sheet.
type layout string

const (
	withBars  layout = "bars"            // a size, a bar, and the words on one line
	twoLines  layout = "stacked"         // a size, and the detail below the words
	asProblem layout = "stacked problem" // the same in red
	noSizes   layout = "stacked no-sizes"
)

// shownRows are visible at first, and the rest of a table on request.
const shownRows = 6

func (p *page) table(id, title string, section digest.Section, class layout) {
	if len(section.Entries) == 0 {
		return
	}
	p.printf(`<section id="%s" class="%s"><h2>%s</h2>`, id, class, title)
	first, more := section.First(shownRows)
	p.rows(first, first[0].Bytes, class)
	if rest := section.Entries[len(first):]; len(rest) > 0 {
		p.printf("<details><summary>%s more</summary>", text.Number(more))
		p.rows(rest, first[0].Bytes, class)
		if more > len(rest) {
			p.printf(`<p class="hint">The JSON report has the other %s.</p>`, text.Number(more-len(rest)))
		}
		p.printf("</details>")
	}
	p.printf("</section>\n")
}

func (p *page) rows(entries []digest.Entry, heaviest *uint64, class layout) {
	p.printf("<table cellpadding=\"4\">\n")
	for _, e := range entries {
		p.printf("<tr>")
		if class != noSizes {
			p.printf(`<td class="size" align="right" nowrap>%s</td>`, text.MaybeBytes(e.Bytes))
		}
		if class == withBars {
			var share float64
			if e.Bytes != nil && heaviest != nil {
				share = float64(*e.Bytes) / float64(max(*heaviest, *e.Bytes, 1))
			}
			p.printf(`<td class="share"><svg aria-hidden="true" width="72" height="9" fill="%s">`, lightColour("renderer"))
			p.printf(`<rect width="%.1f%%" height="100%%" rx="2"/></svg></td>`, 100*share)
		}
		what := escape(e.What)
		if position := p.index.Position(e.Process); position >= 0 {
			what = fmt.Sprintf(`<a href="#processes" data-process="%d">%s</a>`, position, what)
		}
		if e.Holds != "" {
			what += ", <b>" + e.Holds + "</b>"
		}
		p.printf("<td>%s <small>%s</small>", what, escape(e.Detail))
		if split := e.Split.Words(); split != "" {
			p.printf(` <small class="split">%s</small>`, split)
		}
		p.printf("</td></tr>\n")
	}
	p.printf("</table>")
}
