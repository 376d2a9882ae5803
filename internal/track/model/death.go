package model

import (
	"slices"
	"syscall"

	"github.com/brood/brood/internal/classify/browser"
	"github.com/brood/brood/internal/track/event"
)

// Cause is why a process ended badly.
type Cause uint8

// The causes.
const (
	Fault Cause = iota + 1
	OOM
	Limit
	// Killed is a SIGKILL from a process outside the job.
	Killed
)

// Death is a bad end.
type Death struct {
	Process event.ID
	Cause   Cause
	// Kill is nil unless a SIGKILL was seen.
	Kill *event.Kill
	// Mark is the innermost at the end. Nil is none.
	Mark *string
}

// death is what a process keeps of an end that may be bad. Whether a SIGKILL is depends on the job.
type death struct {
	cause Cause
	kill  *event.Kill
	// senderJobs are those of the process that sent the SIGKILL.
	senderJobs []*Job
	span       *span
}

// Kill implements event.Sink.
func (m *Model) Kill(e event.Kill) {
	m.advance(e.At)
	p := m.find(e.Process)
	if p == nil || p.death != nil {
		return
	}
	p.death = &death{kill: &e}
	if sender := m.find(e.Sender.ID); sender != nil {
		p.death.senderJobs, e.Sender.Nesting = sender.run.jobs, sender.nesting
	}
	for c := range p.task.entries {
		p.death.senderJobs = slices.Concat(p.death.senderJobs, m.askersOfEnd(c))
	}
}

// judgeEnd is called once a process's exit is recorded.
func (m *Model) judgeEnd(p *process) {
	var d death
	if p.death != nil && p.exit.Status.Signal() == syscall.SIGKILL {
		d = *p.death
	}
	switch signal := p.exit.Status.Signal(); {
	case !p.exit.Observed:
	case p.exit.OOMKilled:
		d.cause = OOM
	case browser.IsFault(p.exit.Status, p.role):
		d.cause = Fault
	case signal == syscall.SIGXCPU, signal == syscall.SIGXFSZ, d.kill != nil && d.kill.OwnLimit:
		d.cause = Limit
	case d.kill != nil && d.kill.Sent && !d.kill.FromBrood:
		d.cause = Killed
	}
	if p.death = nil; d.cause != 0 && p.task.isUndecided() {
		p.death = new(d)
	}
	for job := range openJobs(p.run.jobs) {
		if !job.isDeath(&d) {
			continue
		}
		if job.deathCount++; p.death == nil {
			p.death = new(d)
		}
	}
	if n := len(p.run.scopes); p.death != nil && n > 0 {
		p.death.span = p.run.scopes[n-1].span
	}
}

// isDeath reports whether an end is a death of this job's. A job may kill its own
// members, and so may whoever launched it, as brood does.
func (j *Job) isDeath(d *death) bool {
	if d == nil || d.cause != Killed {
		return d != nil && d.cause != 0
	}
	return !slices.Contains(d.senderJobs, j) && (d.kill.Sender.ID != j.launcher || j.launcher == event.ID{})
}

func (j *Job) deathsAmong(finished []*process) (deaths []Death) {
	for _, p := range finished {
		if d := p.death; j.isDeath(d) {
			deaths = append(deaths, Death{Process: p.id, Cause: d.cause, Kill: d.kill, Mark: d.span.nameIn(j)})
		}
	}
	return deaths
}

func (p *process) crashed() bool {
	return p.exit.OOMKilled || p.browser != nil && p.exit.Observed && browser.IsFault(p.exit.Status, p.role)
}
