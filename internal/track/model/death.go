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
	// Fault is a crash, such as a SIGSEGV or an abort. A runtime may have turned it into an exit code.
	Fault Cause = iota + 1
	// OOM is a kill by the kernel's OOM killer.
	OOM
	// Limit is a resource limit on CPU time or file size.
	Limit
	// Killed is a SIGKILL, SIGTERM, SIGINT or SIGHUP from a process outside the job.
	Killed
	// OutOfMemory is a runtime that gave up at its own limit, or after the kernel had refused it memory.
	OutOfMemory
)

// Death is an abnormal end of a process.
type Death struct {
	Process event.ID
	Cause   Cause
	// Kill is nil unless the signal that ended it was seen.
	Kill *event.Kill
	// Mark is the job's innermost mark at that time, or nil.
	Mark *string
	Hidden
}

// death is an end that may be abnormal. For a signal that depends on the job, as countsAsDeath describes.
type death struct {
	cause  Cause
	hidden Hidden
	kill   *event.Kill
	// senderJobs are the jobs that sent the signal, or asked Docker for it.
	senderJobs []*Job
	marks      *markChain
}

// Kill implements event.Sink.
func (m *Model) Kill(e event.Kill) {
	m.advance(e.At)
	d := &death{kill: &e}
	if sender := m.find(e.Sender.ID); sender != nil {
		d.senderJobs = sender.live.jobs
		e.Sender.Nesting = sender.nesting
	}
	p := m.find(e.Process)
	if p != nil {
		p.live.recordKill(&e)
	}
	if !d.isRequest() && e.Signal != syscall.SIGKILL {
		return
	}
	if d.isRequest() {
		for _, job := range m.jobs {
			job.recordSignal(d, p)
		}
	}
	if p == nil || !d.replaces(p.death) {
		return
	}
	// A container's engine stops it with SIGTERM as a matter of course.
	if d.isRequest() && p.task != nil {
		return
	}
	for c := range p.task.allContainers {
		d.senderJobs = slices.Concat(d.senderJobs, m.jobsStopping(c))
	}
	p.death = d
}

// isRequest reports whether the signal is one that asks a process to stop, and not SIGKILL.
func (d *death) isRequest() bool { return d.kill != nil && event.AsksToStop(d.kill.Signal) }

// replaces reports whether a signal explains a process's end better than an earlier one, which may be nil.
func (d *death) replaces(earlier *death) bool {
	if earlier == nil {
		return true
	}
	return earlier.isRequest() && !isRaisedAgain(d.kill, earlier.kill)
}

// recordDeath classifies p.exit. It leaves p.death set only if a job counts the end as a death, or may do so later.
func (p *process) recordDeath(e event.Exit) {
	var d death
	signal := p.exit.Status.Signal()
	if p.death != nil && explains(p.death.kill, p.exit.Status) {
		d = *p.death
	}
	p.death = nil
	hiddenCause, hidden := p.hiddenDeath(e)
	switch {
	case !p.exit.Observed:
		return
	case p.exit.OOMKilled:
		d.cause = OOM
	case hiddenCause != 0 && d.kill == nil:
		d.cause = hiddenCause
		d.hidden = hidden
		if p.parent != nil && p.parent.live != nil && (hiddenCause == OutOfMemory || hidden.IsHeapFull) {
			p.parent.live.childRanOutOfMemory = true
		}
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
			if d.isRequest() {
				job.signals.deaths++
			}
			isNeeded = true
		}
	}
	if isNeeded {
		d.marks = p.currentMarks()
		p.death = new(d)
	}
}

// countsAsDeath reports whether d, which may be nil, is a death for this job. A job may kill its own members, and so
// may the process that launched it, as brood does. A request to stop is no death either if it cancels the job.
func (j *Job) countsAsDeath(d *death) bool {
	if d == nil || d.cause == 0 {
		return false
	}
	if d.cause != Killed {
		return true
	}
	switch j.originOf(d) {
	case FromMember, fromLauncher:
		return false
	case FromAncestor:
		return !d.isRequest()
	default:
		return !d.isRequest() || !j.signals.cancelled
	}
}

func (j *Job) deathsAmong(finished []*process) (deaths []Death) {
	for _, p := range finished {
		if d := p.death; j.countsAsDeath(d) {
			deaths = append(deaths, Death{
				Process: p.id, Cause: d.cause, Kill: d.kill, Mark: d.marks.nameIn(j), Hidden: d.hidden,
			})
		}
	}
	return deaths
}

// crashed reports whether the process was OOM-killed, or was in a browser and died of a fault.
func (p *process) crashed() bool {
	return p.exit.OOMKilled || p.browser != nil && p.exit.Observed && browser.IsCrash(p.exit.Status, p.role)
}
