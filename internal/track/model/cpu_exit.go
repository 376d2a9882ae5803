package model

import (
	"slices"
	"time"

	"github.com/brood/brood/internal/track/event"
	"github.com/brood/brood/internal/track/model/cpu"
)

// A process still runs after its exit event, to free its memory and close its files. The totals of its threads come
// later, and go to the groups that it was in.

// The figures are taken for lost after maxDyingTime, and if more are awaited than the kernel's table has room for.
const maxDying, maxDyingTime = 1 << 14, event.Time(30 * time.Second)

// exitedCPU is what the model keeps of a finished process for the last figures of its threads.
type exitedCPU struct {
	process *process
	processCPU
	// folded has the groups that count the process in place of a job's list.
	folded []*Folded
}

// recordExitTime counts what a process has used up to its exit.
func (m *Model) recordExitTime(exited *recentExit, e event.Exit) {
	if e.Traced {
		exited.process.isDying = true
		m.countDying(exited, 1)
		m.addAfterExit(exited, e.CPUTime)
		m.giveUpOnLostFigures()
	}
}

// Thread implements event.Sink.
func (m *Model) Thread(e event.Thread) {
	m.advance(e.At)
	if p := m.find(e.Process); p != nil {
		p.live.cpu.meter.EndThread(e.CPUTime)
		if e.IsUnread {
			noteLostTime(p.live.jobs)
		}
		return
	}
	exited := m.findExited(e.Process)
	if exited == nil {
		return
	}
	exited.meter.EndThread(e.CPUTime)
	m.addAfterExit(exited, event.CPUTime{})
	if e.IsUnread {
		noteLostTime(exited.groups.jobs)
	}
	if e.IsLeader {
		m.stopAwaiting(exited)
	}
}

func noteLostTime(jobs []*Job) {
	for job := range openJobs(jobs) {
		job.cpu.hasLostTime = true
	}
}

func (m *Model) countDying(exited *recentExit, change int) {
	m.cpu.dyingCount += change
	for job := range openJobs(exited.groups.jobs) {
		job.cpu.dyingCount += change
	}
}

func (m *Model) stopAwaiting(exited *recentExit) {
	if exited.process.isDying {
		exited.process.isDying = false
		m.countDying(exited, -1)
		delete(m.cpu.dying, exited.id)
	}
}

func (m *Model) giveUpOn(exited *recentExit) {
	noteLostTime(exited.groups.jobs)
	m.stopAwaiting(exited)
}

func (m *Model) giveUpOnLostFigures() {
	if !m.HasDying() || m.now-m.cpu.dyingCheckedAt < maxDyingTime {
		return
	}
	m.cpu.dyingCheckedAt = m.now
	check := func(exited *recentExit) {
		if p := exited.process; p != nil && p.isDying && m.now-p.exit.At >= maxDyingTime {
			m.giveUpOn(exited)
		}
	}
	for i := range m.recentExits {
		check(&m.recentExits[i])
	}
	for _, exited := range m.cpu.dying {
		check(exited)
	}
}

func (m *Model) findExited(id event.ID) *recentExit {
	if m.recentExits.has(id) {
		return m.recentExits.slot(id)
	}
	return m.cpu.dying[id]
}

func (m *Model) addAfterExit(exited *recentExit, least event.CPUTime) {
	p := exited.process
	s := m.addOwnTime(p, &exited.processCPU, exited.meter.Exit(p.exit.At, least), supplyOf(exited.groups.jobs))
	m.addToGroups(exited.groups, s)
	for _, group := range exited.folded {
		group.CPU += s.Run
	}
}

// keepIfDying is for an entry of recentExits that is about to be replaced.
func (m *Model) keepIfDying(exited *recentExit) {
	if exited.process == nil || !exited.process.isDying {
		return
	}
	if len(m.cpu.dying) == maxDying {
		m.giveUpOn(exited)
		return
	}
	m.cpu.dying[exited.id] = new(*exited)
}

// HasDying reports whether the last figures of any finished process are still to come.
func (m *Model) HasDying() bool { return m.cpu.dyingCount > 0 }

// HasDying is [Model.HasDying] for the members of an open job that exited between from and to.
func (j *Job) HasDying(from, to event.Time) bool {
	for _, p := range slices.Backward(j.finished) {
		if p.exit.At < from {
			break
		}
		if p.isDying && p.exit.At <= to {
			return true
		}
	}
	return false
}

// Exited is a handle on the CPU time of a finished process, which can still grow for a moment.
type Exited struct {
	process *process
	before  cpu.Time
}

// Exited is for [Model.OnExit], and takes its arguments.
func (m *Model) Exited(id event.ID, jobs []*Job) Exited {
	e := Exited{process: m.findExited(id).process}
	for job := range openJobs(jobs) {
		e.before = job.cpu.before[e.process]
		break
	}
	return e
}

// Time returns what the process has used, since the outermost of its jobs has adopted it.
func (e Exited) Time() cpu.Time { return e.process.time.Minus(e.before) }

// IsFinal reports whether Time will stay as it is.
func (e Exited) IsFinal() bool { return !e.process.isDying }
