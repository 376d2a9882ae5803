package model

import (
	"syscall"

	"github.com/brood/brood/internal/track/event"
)

// Exit is how a process ended.
type Exit struct {
	// At is when it exited if Traced, and otherwise when that was noticed.
	At     event.Time
	Usage  event.Usage
	Status syscall.WaitStatus
	// Observed says that Status is known, Traced that OOMKilled is, and Measured that Usage is.
	Observed, Traced, Measured bool
	OOMKilled                  bool
	// Sender sent the signal that ended it. It is nil if there is none, or if that was the kernel.
	Sender *event.Sender
}

// Exit implements event.Sink.
func (m *Model) Exit(e event.Exit) {
	m.advance(e.At)
	p := m.find(e.Process)
	if p == nil {
		return
	}
	m.recordStatus(p, e)
	m.recordLastUsage(p, e)
	p.exit.Sender = p.live.senderOfEnd(e)
	if p.wasEndedBeforeItsAbort(e) {
		p.death = nil // A signal has only hastened its end.
	}
	m.concludeAtExit(p)
	p.recordDeath(e)
	p.concludeRefusals(e)
	p.recordDaemonUse()

	// The memory goes first, so that the marks and jobs record their sums without it.
	m.leaveSpace(p)
	p.closeIfTestProcess(m.now)
	p.closeIfStep(m.now)
	p.leaveScopes(m.now)
	live := m.removeFromLive(p)
	m.recordExitTime(m.recentExits.slot(p.id), e)
	for job := range openJobs(live.jobs) {
		job.addFinished(p, m.now)
	}
	if p.task != nil {
		p.task.addFinished(p)
	}

	if m.OnExit != nil {
		m.OnExit(p.view(), live.jobs)
	}
	p.skipUnlistedAncestors()
	m.freeLive.put(live)
}

func (m *Model) recordStatus(p *process, e event.Exit) {
	status := syscall.WaitStatus(e.WaitStatus)
	p.exit = Exit{
		At: m.now, Status: status, Observed: e.Observed, Traced: e.Traced,
		// The kernel can also flag a process as a victim while it is exiting for another reason.
		OOMKilled: e.OOMVictim && status.Signal() == syscall.SIGKILL,
	}
	if e.Traced && e.UID != p.program.UID {
		p.program = m.programWithUID(p, e.UID)
	}
	if e.Lossy {
		for job := range openJobs(p.currentAndPendingJobs()) {
			job.lossy = true
		}
	}
}

// recordLastUsage takes the memory from the exit event, or else from the Memory event that ended the space.
func (m *Model) recordLastUsage(p *process, e event.Exit) {
	switch s := p.live.space; {
	case p.usesSpace(e.Space.ID):
		m.resizeSpace(s, e.Space)
	case e.Space.ID != 0:
		m.enterSpace(p, e.Space, nil)
	case s == nil || !s.Ended() || !e.Traced:
		return
	case e.Lossy:
		return // The ended space may be from before an exec whose event was lost.
	}
	p.exit.Usage, p.exit.Measured = p.live.space.Usage(), true
}

// leaveScopes ends the process's time as a worker, and closes each span that it was the last process of.
func (p *process) leaveScopes(at event.Time) {
	for _, s := range p.live.scopes {
		if s.caller == p {
			for job := range openJobs(p.live.jobs) {
				job.workers.end(s, at)
			}
			if s.span != nil {
				s.times.stop(s.span, at)
			}
		}
		s.removeMember(at)
	}
}

// removeFromLive makes the process a finished one, and returns the state that it had while it ran.
func (m *Model) removeFromLive(p *process) *running {
	exited := m.recentExits.slot(p.id)
	m.keepIfDying(exited)
	*exited = recentExit{id: p.id, groups: p.groups(), exitedCPU: exitedCPU{process: p, processCPU: p.live.cpu}}
	delete(m.live, p.id.PID)
	if p.parent != nil {
		p.parent.liveChildren--
	}
	live := p.live
	p.live = nil
	if live.files != nil {
		live.files.Close()
	}
	return live
}

// addFinished moves a member from the job's live count to its list of finished processes.
func (j *Job) addFinished(p *process, at event.Time) {
	j.ledger.History.Processes--
	j.ledger.UpdatePeaks(at)
	j.lastExit = at
	j.finishedNames.add(p.program)
	j.listFinished(p)
}

// addFinished records an exit in the task's containers. A task that is not claimed yet
// lists the process itself, for the jobs that may claim it.
func (t *task) addFinished(p *process) {
	for c := range t.allContainers {
		c.recordExit(p)
	}
	switch {
	case !t.awaitsClaim():
	case len(t.finished) == maxUnclaimedExits:
		t.overflowed = true
	default:
		t.finished = append(t.finished, p)
		p.listCount++
	}
}

// skipUnlistedAncestors links a finished process past the finished ancestors that no job
// lists. Otherwise a daemon that forks and exits in a loop would keep an ever longer
// chain of them in memory. A live process always keeps its true creator.
func (p *process) skipUnlistedAncestors() {
	for p.parent != nil && p.parent.live == nil && p.parent.listCount == 0 {
		p.parent = p.parent.parent
		p.parentIsAncestor = true
	}
}

// recentExits remembers the groups of the processes that exited last, in a table indexed by PID.
// The event for the last shared memory that a process has added can come after its exit, and so does the last of its
// CPU time.
type recentExits [1024]recentExit

type recentExit struct {
	id     event.ID
	groups groups
	exitedCPU
}

func (r *recentExits) slot(id event.ID) *recentExit { return &r[id.PID%len(r)] }

func (r *recentExits) has(id event.ID) bool { return r.slot(id).id == id }

// groupsOf returns no groups for a process that is not in the table.
func (r *recentExits) groupsOf(id event.ID) groups {
	if !r.has(id) {
		return groups{}
	}
	return r.slot(id).groups
}
