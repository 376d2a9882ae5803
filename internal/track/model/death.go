package model

import (
	"slices"
	"syscall"

	"github.com/brood/brood/internal/classify/browser"
	"github.com/brood/brood/internal/track/event"
)

// Cause is why a process ended abnormally.
type Cause uint8

const (
	// Fault is a crash, such as a SIGSEGV or an abort.
	Fault Cause = iota + 1
	// OOM is a kill by the kernel's OOM killer.
	OOM
	// Limit is a resource limit on CPU time or file size.
	Limit
	// Killed is a SIGKILL from a process outside the job.
	Killed
)

// Death is an abnormal end of a process.
type Death struct {
	Process event.ID
	Cause   Cause
	// Kill is nil unless a SIGKILL was seen.
	Kill *event.Kill
	// Mark is the job's innermost mark at that time, or nil.
	Mark *string
}

// death is an end that may be abnormal. For a SIGKILL that depends on the job, as countsAsDeath describes.
type death struct {
	cause Cause
	kill  *event.Kill
	// senderJobs are the jobs that sent the SIGKILL, or asked Docker for it.
	senderJobs []*Job
	marks      *markChain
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
		p.death.senderJobs = sender.live.jobs
		p.death.kill.Sender.Nesting = sender.nesting
	}
	for c := range p.task.allContainers {
		p.death.senderJobs = slices.Concat(p.death.senderJobs, m.jobsStopping(c))
	}
}

// recordDeath classifies p.exit. It leaves p.death set only if a job counts the end as a death, or may do so later.
func (p *process) recordDeath() {
	var d death
	signal := p.exit.Status.Signal()
	if p.death != nil && signal == syscall.SIGKILL {
		d = *p.death
	}
	p.death = nil
	switch {
	case !p.exit.Observed:
		return
	case p.exit.OOMKilled:
		d.cause = OOM
	case browser.IsCrash(p.exit.Status, p.role):
		d.cause = Fault
	case signal == syscall.SIGXCPU, signal == syscall.SIGXFSZ, d.kill != nil && d.kill.OwnLimit:
		d.cause = Limit
	case d.kill != nil && d.kill.Sent && !d.kill.FromBrood:
		d.cause = Killed
	default:
		return
	}
	isNeeded := p.task.awaitsClaim()
	for job := range openJobs(p.live.jobs) {
		if job.countsAsDeath(&d) {
			job.deathCount++
			isNeeded = true
		}
	}
	if isNeeded {
		d.marks = p.currentMarks()
		p.death = new(d)
	}
}

// countsAsDeath reports whether d, which may be nil, is a death for this job. A job
// may kill its own members, and so may the process that launched it, as brood does.
func (j *Job) countsAsDeath(d *death) bool {
	if d == nil || d.cause == 0 {
		return false
	}
	if d.cause != Killed {
		return true
	}
	isFromLauncher := j.launcher != (event.ID{}) && d.kill.Sender.ID == j.launcher
	return !isFromLauncher && !slices.Contains(d.senderJobs, j)
}

func (j *Job) deathsAmong(finished []*process) (deaths []Death) {
	for _, p := range finished {
		if d := p.death; j.countsAsDeath(d) {
			deaths = append(deaths, Death{Process: p.id, Cause: d.cause, Kill: d.kill, Mark: d.marks.nameIn(j)})
		}
	}
	return deaths
}

// crashed reports whether the process was OOM-killed, or was in a browser and died of a fault.
func (p *process) crashed() bool {
	return p.exit.OOMKilled || p.browser != nil && p.exit.Observed && browser.IsCrash(p.exit.Status, p.role)
}
