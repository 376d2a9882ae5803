package otlp

import (
	"cmp"
	"path"

	tracepb "go.opentelemetry.io/proto/slim/otlp/trace/v1"

	"github.com/brood/brood/internal/report"
)

const (
	// MaxPerReason bounds the spans of each of deaths, leaks and browsers.
	MaxPerReason = 100
	// heaviestProcesses is how many processes get a span for their size alone.
	heaviestProcesses = 10
)

// notable is a process that gets a span, with each reason that it has for that.
type notable struct {
	position int
	death    *report.Death
	leak     *report.Leak
	browser  *report.Browser
}

// chooseProcesses returns the first deaths, and the heaviest leaks, browsers and processes. omitted counts the other
// deaths, leaks and browsers.
func chooseProcesses(r *report.Report, index *report.Index) (chosen []*notable, omitted int) {
	byID := map[string]*notable{}
	choose := func(id string) *notable {
		position := index.Position(id)
		if position < 0 {
			omitted++
			return &notable{}
		}
		if byID[id] == nil {
			byID[id] = &notable{position: position}
			chosen = append(chosen, byID[id])
		}
		return byID[id]
	}
	for _, death := range r.Deaths[:min(len(r.Deaths), MaxPerReason)] {
		choose(death.Process).death = &death
	}
	for _, leak := range r.HeaviestLeaks()[:min(len(r.Leaks), MaxPerReason)] {
		choose(leak.Root).leak = &leak
	}
	for _, browser := range r.HeaviestBrowsers()[:min(len(r.Browsers), MaxPerReason)] {
		choose(browser.Root).browser = &browser
	}
	heaviest, _ := r.Heaviest(heaviestProcesses, func(p *report.Process) bool { return p.PeakPrivateBytes != nil })
	for _, p := range heaviest {
		choose(p.ID)
	}
	omitted += r.DeathCount() - min(len(r.Deaths), MaxPerReason)
	omitted += max(len(r.Leaks)-MaxPerReason, 0) + max(len(r.Browsers)-MaxPerReason, 0)
	return chosen, omitted
}

// processSpan has no arguments of the process, even if the report has them: more people read traces than reports.
func (t *trace) processSpan(n *notable) *tracepb.Span {
	p := &t.report.Processes[n.position]
	var list attributes
	list.addString("brood.kind", "process")
	list.addInt("process.pid", positive(p.PID))
	if p.Parent != nil && !p.ParentInferred {
		list.addInt("process.parent_pid", positive(t.index.Process(*p.Parent).PID))
	}
	if p.Executable != "" {
		list.addString("process.executable.name", path.Base(p.Executable))
		list.addString("process.executable.path", p.Executable)
	}
	list.addString("brood.mark", p.Mark)
	list.addInt("brood.memory.peak_private", signed(p.PeakPrivateBytes))
	list.addTiming(p.Timing)

	end := t.report.Job.Duration
	list.addFlag("brood.running", p.Exit == nil)
	if exit := p.Exit; exit != nil {
		end = *cmp.Or(exit.At, exit.NoticedAt, &end)
		list.addInt("process.exit.code", signed(exit.Code))
		if exit.Signal != nil {
			list.addString("brood.exit.signal", report.SignalName(*exit.Signal))
		}
	}
	if leak := n.leak; leak != nil {
		list.addString("brood.leak.outcome", string(leak.Outcome))
		list.addInt("brood.leak.processes", positive(len(leak.Members)))
		list.addInt("brood.leak.memory", signed(leak.Headline()))
	}
	if browser := n.browser; browser != nil {
		peak, _ := browser.Headline()
		list.addString("brood.browser.family", browser.Family)
		list.addInt("brood.browser.processes", positive(browser.Processes))
		list.addInt("brood.browser.memory.peak", signed(peak))
	}
	// An adopted process can be days older than the job, and would stretch the trace.
	span := t.span(t.ids.spanID("process", n.position), p.Title(), max(p.Started, 0), end, list)
	if death := n.death; death != nil {
		setError(span, string(death.Cause), death.How(p)+death.Where(t.index))
	}
	return span
}
