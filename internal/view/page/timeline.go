package page

import (
	"math"
	"slices"

	"github.com/brood/brood/internal/view/digest"
)

// timeline writes the section that has memory, CPU and the lanes on one axis. It leaves out a part that would be empty.
func (p *page) timeline() {
	hasMemory, hasCPU, hasLanes := len(p.memory.Series) > 0, len(p.cpu.At) > 0, len(p.lanes) > 0
	p.printf(`<section id="timeline"><h2>Timeline</h2>`)
	if hasMemory || hasCPU || hasLanes {
		p.printf("%s", asset("assets/zoom.html"))
		p.staticTimeline()
		p.printf(`<div id="panels" class="with-script" hidden><div id="chart" tabindex="0" role="application"
 aria-label="Charts over time" aria-describedby="chart-keys">`)
		if hasMemory {
			p.panel("memory", p.memoryTitle(), "")
		}
		if hasCPU {
			p.panel("cpu", usedTitle, "")
		}
		if p.cpu.knowsWaits() {
			p.panel("wait", waitTitle, "")
		}
		p.printf("</div>")
		if hasLanes {
			p.panel("lanes", digest.Capitalise(p.marks.noun.Many), ` tabindex="0" role="application"
 aria-label="Lanes. The arrow keys choose, and Enter goes to the table"`)
		}
		p.printf(`<div id="time-axis" aria-hidden="true"></div></div>`)
		if hasLanes {
			p.printf(`<p id="lanes-readout" class="with-script" hidden></p>`)
		}
	}
	switch {
	case !hasMemory && !hasCPU:
		p.printf(`<p class="hint">This report has no samples over time.</p>`)
	case !hasMemory:
		p.printf(`<p class="hint">This report has no samples of memory.</p>`)
	case !hasCPU:
		p.printf(`<p class="hint">This report has no samples of CPU use.</p>`)
	case !p.cpu.knowsWaits():
		p.printf(`<p class="hint">The wait for a CPU is unknown, so it has no chart.</p>`)
	case slices.ContainsFunc(p.cpu.Waiting, math.IsNaN):
		p.printf(`<p class="hint">The wait for a CPU is unknown for a part of the job, where its chart is blank.</p>`)
	}
	p.printf("</section>\n")
}

func (p *page) panel(id, title, attributes string) {
	p.printf(`<div id="%[1]s" class="panel"><div class="legend"><h3>%[2]s</h3><p id="%[1]s-legend"></p></div>`, id, title)
	p.printf("<div id=\"%s-plot\"%s></div></div>\n", id, attributes)
}

func (p *page) memoryTitle() string {
	if digest.ChartsShared(p.r) {
		return "Memory"
	}
	return "Private memory"
}
