package engine

import (
	"time"

	"github.com/brood/brood/internal/linux/child"
	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/track/event"
	"github.com/brood/brood/procfs"
)

// polledCPU is a member's CPU time as the polls have seen it.
type polledCPU struct {
	// systemPID is for its clock, and parent is its parent's PID at the last poll.
	systemPID, parent int
	run               time.Duration
	threads           polledThreads

	// The kernel adds a child's CPU time to reaped when the member waits for it. accounted is the part of that which
	// the polls have counted for the children themselves. The rest is from processes that they have missed.
	reaped, accounted time.Duration
	// isAccounted says that the member is gone, and its parent's accounted has its time.
	isAccounted bool
}

// sendCPU sends a reading of a member, which may be a zombie.
func (p *poller) sendCPU(sink event.Sink, m *polledMember, dir process.Dir, stat procfs.Stat) {
	c, now := &m.cpu, process.Now()
	c.parent = stat.PPID
	run, err := process.CPUClock(c.systemPID)
	if err != nil {
		run = process.FromTicks(stat.CPUTicks)
	}
	c.threads.poll(dir, stat, run != c.run, now)
	c.run = run
	p.readReaped(m, stat)
	used := c.threads.used()
	sink.CPU(event.CPU{
		At: now, Process: m.id, CPUTime: event.CPUTime{Run: run, Wait: used.Wait},
		Unseen: run - used.Run, UnseenChildren: c.reaped - c.accounted,
	})
}

func (p *poller) readReaped(m *polledMember, stat procfs.Stat) {
	reaped := process.FromTicks(stat.ReapedCPUTicks)
	if stat.Ended() && stat.PPID == p.self.PID {
		reaped = max(reaped, child.UsedCPU(m.cpu.systemPID)-m.cpu.run) // That is finer than ticks.
	}
	if reaped != m.cpu.reaped {
		m.cpu.reaped = reaped
		p.accountForGoneChildren(m)
	}
}

// accountForGoneChildren does not wait for the poll to come to the children, since their parent's reading comes first.
func (p *poller) accountForGoneChildren(parent *polledMember) {
	for _, m := range p.members {
		if m.cpu.parent != parent.id.PID || m.cpu.isAccounted {
			continue
		}
		if process.IsGone(process.With(process.IDFromEvent(m.id), func(process.Dir) error { return nil })) {
			p.accountFor(m)
		}
	}
}

// accountFor is for a member that has been reaped.
func (p *poller) accountFor(m *polledMember) {
	if m.cpu.isAccounted {
		return
	}
	m.cpu.isAccounted = true
	p.accountForGoneChildren(m)
	if parent := p.members[m.cpu.parent]; parent != nil {
		parent.cpu.accounted += m.cpu.run + max(m.cpu.reaped, m.cpu.accounted)
	}
}
