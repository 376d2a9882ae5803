package model

import (
	"slices"
	"time"

	"github.com/brood/brood/internal/track/event"
)

// Signal is a SIGHUP, SIGINT or SIGTERM that may have stopped a job.
type Signal struct {
	At     event.Time
	Number int
	To     Recipient
	From   Origin
	Sender event.Sender
}

// Recipient is who got a signal.
type Recipient uint8

// The launcher is the process that created the job's root.
const (
	ToLauncher Recipient = iota
	ToRoot
	ToMember
)

// Origin is how the sender of a signal is related to a job.
type Origin uint8

// An ancestor is one of the launcher, or of an adopted root. The launcher's own signals are not listed.
const (
	FromOutsider Origin = iota
	FromAncestor
	FromMember
	fromLauncher
)

const maxSignals = 32

// signals is what a job knows of the requests to stop it.
type signals struct {
	// ancestors holds PIDs.
	ancestors []int
	latest    []Signal
	// cancelled says that the launcher has got one. deaths counts the members that died of one before that.
	cancelled bool
	deaths    int
}

// SetAncestors names the processes above the job by their PIDs. The job must be open.
func (j *Job) SetAncestors(pids []int) { j.signals.ancestors = pids }

func (j *Job) originOf(d *death) Origin {
	switch sender := d.kill.Sender.ID; {
	case slices.Contains(d.senderJobs, j):
		return FromMember
	case j.launcher != (event.ID{}) && sender == j.launcher:
		return fromLauncher
	// A process that has reused an ancestor's PID is younger than the job.
	case sender.Start <= j.opened && slices.Contains(j.signals.ancestors, sender.PID):
		return FromAncestor
	}
	return FromOutsider
}

// recordSignal lists a signal if it concerns the job. recipient is nil if it is not tracked.
func (j *Job) recordSignal(d *death, recipient *process) {
	s := Signal{At: j.model.now, Number: int(d.kill.Signal), From: j.originOf(d), Sender: d.kill.Sender}
	isSameSweep := func(earlier Signal) bool {
		isRecent := time.Duration(s.At-earlier.At) < event.SweepTime
		return earlier.Sender.ID == s.Sender.ID && earlier.Number == s.Number && isRecent
	}
	switch {
	case s.From == fromLauncher:
		return
	case d.kill.Process == j.launcher:
		s.To = ToLauncher
		j.signals.cancelled = true
		j.deathCount -= j.signals.deaths
		j.signals.deaths = 0
	case recipient == nil || !j.has(recipient) || recipient.task != nil && recipient != j.root:
		return
	case recipient == j.root:
		s.To = ToRoot
	case s.From == FromMember || slices.ContainsFunc(j.signals.latest, isSameSweep):
		return
	default:
		s.To = ToMember
	}
	if len(j.signals.latest) == maxSignals {
		j.signals.latest = slices.Delete(j.signals.latest, 0, 1)
	}
	j.signals.latest = append(j.signals.latest, s)
}
