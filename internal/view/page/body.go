package page

import (
	"fmt"
	"html"
	"slices"
	"strings"

	"github.com/brood/brood/internal/view/digest"
)

func (p *page) body() {
	d := p.d
	p.printf(`<header><div><h1><span>brood</span> `)
	if verdict := p.verdict(); verdict != "" {
		p.printf(`<mark>%s</mark> `, escape(verdict))
	}
	p.printf(`%s</h1><p>`, escape(d.Headline))
	if !p.r.Evidence.Complete {
		// The messages of several gates can push the notice off a small screen.
		p.printf(`<b>incomplete evidence</b> · `)
	}
	p.printf(`%s</p></div>`, escape(p.jobDetails()))
	p.endHeader()
	p.findings()
	p.ending()
	p.tiles()
	p.leaks()
	p.list(list{id: "crashes", title: "Deaths", hint: lastSizeHint, Section: d.Deaths, layout: asProblem})
	p.notes()
	p.timeline()
	p.markSection()
	p.rankings()
	p.printf("%s</main>\n", asset("assets/tree.html"))
	p.footer(`Private memory is anonymous memory plus swap.
Shared memory is tmpfs, memfds and shared segments.
Page cache, kernel memory and the GPU's are in neither. A single process's figures are private.
CPU time and the wait for a CPU add up all threads. Starved is the wall time that those waits have cost.`)
}

// endHeader adds the button for the theme, and begins the main part.
func (p writer) endHeader() {
	p.printf(`<button id="theme" class="with-script" type="button" aria-label="Switch theme" hidden>Theme</button>`)
	p.printf("</header>\n<main>\n")
}

func (p writer) footer(words string) {
	p.printf(`<footer><p>%s</p>
<details><summary>The charts are drawn by uPlot, under the MIT licence</summary><pre>%s</pre></details></footer>
`, words, html.EscapeString(asset("uplot/LICENSE")))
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
	parts = append(parts, job.Name)
	if job.Shard != nil {
		parts = append(parts, "shard "+job.Shard.String())
	}
	if ci := job.CI; ci != nil {
		if !strings.HasPrefix(job.Name, ci.Job) {
			parts = append(parts, ci.Job)
		}
		parts = append(parts, ci.System, ci.Project, ci.Run, ci.Branch, ci.Commit)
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
