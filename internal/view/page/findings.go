package page

import (
	"fmt"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/text"
	"github.com/brood/brood/internal/view/digest"
)

// notice is one paragraph of a box. Its class is a verdict, which chooses its colour, or empty.
type notice struct {
	class          report.Verdict
	subject, words string
	// moreLines follow the words, each on a line of its own.
	moreLines []string
}

// notices writes those that have words.
func (p writer) notices(id string, all []notice) {
	isOpen := false
	for _, n := range all {
		if n.words == "" {
			continue
		}
		if !isOpen {
			p.printf(`<div id="%s" class="notices">`, id)
			isOpen = true
		}
		p.printf("<p class=\"notice %s\"><b>%s</b> %s", n.class, escape(n.subject), escape(n.words))
		for _, line := range n.moreLines {
			p.printf("<br>%s", escape(line))
		}
		p.printf("</p>\n")
	}
	if isOpen {
		p.printf("</div>\n")
	}
}

// findings comes before every figure, so that the first screen of a phone has whatever went wrong or is in doubt.
func (p *page) findings() {
	r := p.r
	var all []notice
	add := func(class report.Verdict, subject, words string, moreLines ...string) {
		all = append(all, notice{class, subject, words, moreLines})
	}
	for _, e := range p.d.Explanations {
		class := report.Failed
		if e.Remark {
			class = report.Unproven
		}
		add(class, e.Label+":", e.Lines[0], e.Lines[1:]...)
	}
	if stopped := r.Job.Stopped; stopped != nil {
		add(report.Failed, "Stopped at "+stopped.At.String()+":", digest.WhyStopped(stopped))
	}
	if r.Job.Open {
		add(report.Unproven, "Open at "+r.Job.Duration.String()+":", digest.WhyOpen)
	}
	add(report.Failed, "Hang:", digest.Hang(r))
	all = append(all, p.gates(report.Failed)...)
	add(report.Failed, text.Count(r.Totals.OOMKilled, "OOM kill", "OOM kills")+":", digest.FilledBy(r))
	if digest.Starved(r) != nil {
		add(report.Unproven, "Starved:", digest.Shortage(r))
	}
	if !r.Evidence.Complete {
		add(report.Unproven, "The evidence is incomplete,", digest.Evidence(r))
	}
	all = append(all, p.gates(report.Unproven)...)
	add(report.Unproven, "CPU:", digest.CPUCaveat(r))
	add(report.Unproven, "Memory:", digest.Caveat(r))
	if left := p.d.Left; left != nil {
		add(report.Unproven, "Left:", text.MaybeBytes(left.Bytes)+" "+left.What)
	}
	for _, warning := range p.d.Warnings.Entries {
		add(report.Unproven, "Warning:", warning.What)
	}
	p.notices("findings", all)
}

// notes has what needs no attention.
func (p *page) notes() {
	p.notices("notes", append(p.gates(report.Passed), notice{subject: "Workers:", words: digest.Workers(p.r)}))
}

// gates returns a notice for each gate with a verdict. One that this release does not know counts as unproven.
func (p *page) gates(verdict report.Verdict) []notice {
	var all []notice
	for _, gate := range p.r.Gates[:min(len(p.r.Gates), maxRows)] {
		class := report.Unproven
		if gate.Verdict == report.Passed || gate.Verdict == report.Failed {
			class = gate.Verdict
		}
		if class == verdict {
			// The space keeps the notice of a gate without a message.
			subject := fmt.Sprintf("--%s %s:", gate.Name, gate.Verdict)
			all = append(all, notice{class: class, subject: subject, words: gate.Message + " "})
		}
	}
	return all
}

// ending gives the state of a job that did not run to its end.
func (p *page) ending() {
	ending := p.d.Ending
	if ending.Marks.Total+ending.Running.Total == 0 {
		return
	}
	p.printf(`<div class="columns ending">`)
	p.list(list{id: "open-marks", title: "Open " + ending.Marks.Noun.Many, Section: ending.Marks, layout: noSizes})
	p.list(list{id: "running", title: "Running then", hint: lastSizeHint, Section: ending.Running, layout: withBars})
	p.list(list{id: "ports", title: "Ports", Section: ending.Listening, layout: noSizes})
	p.printf("</div>\n")
	if ending.Output != "" {
		p.notices("output", []notice{{subject: "The output pipe", words: "is held by " + ending.Output}})
	}
}
