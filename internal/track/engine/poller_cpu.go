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

	// threads has the last reading of each live thread. seen adds up all that was read, also of those that have ended.
	threads map[int]event.CPUTime
	seen    event.CPUTime
	// stuckSince is the last poll at which it had run, or had nothing to do.
	stuckSince event.Time

	// The kernel adds a child's CPU time to reaped when the member waits for it. accounted is the part of that which
	// the polls have counted for the children themselves. The rest is from processes that they have missed.
	reaped, accounted time.Duration
	// isAccounted says that the member is gone, and its parent's accounted has its time.
	isAccounted bool
}

const (
	// minStuckTime is many ticks, since the time of a running thread can be a tick behind.
	minStuckTime = 50 * time.Millisecond
	// maxUnnoticedWait is how long a wait may have lasted before a poll that has not noticed it.
	maxUnnoticedWait = 150 * time.Millisecond
)

// sendCPU sends a reading of a member, which may be a zombie.
func (p *poller) sendCPU(sink event.Sink, m *polledMember, dir process.Dir, stat procfs.Stat) {
	c, now := &m.cpu, process.Now()
	c.parent = stat.PPID
	run, err := process.CPUClock(c.systemPID)
	if err != nil {
		run = process.FromTicks(stat.CPUTicks)
	}
	stuckFor := time.Duration(now - c.stuckSince)
	reading := event.CPU{At: now, Process: m.id}
	switch {
	case run != c.run:
		// A wait is added when the thread gets a CPU. So the threads of a process that has not run need not be read.
		c.readThreads(dir, stat.Threads, stuckFor+maxUnnoticedWait)
		c.run, c.stuckSince = run, now
	case stat.State != 'R':
		c.stuckSince = now
	case stuckFor >= minStuckTime:
		reading.Wait = stuckFor
	}
	p.readReaped(m, stat)
	reading.Run = c.run
	reading.Wait += c.seen.Wait
	reading.Unseen, reading.UnseenChildren = c.run-c.seen.Run, c.reaped-c.accounted
	sink.CPU(reading)
}

// readThreads adds what the threads have used since their last reading. If they cannot be read, that time is unseen.
func (c *polledCPU) readThreads(dir process.Dir, count int, maxWait time.Duration) {
	threads, err := dir.ThreadTimes(count)
	if err != nil {
		return
	}
	for id, now := range threads {
		before := c.threads[id]
		c.seen.Run += max(now.Run-before.Run, 0)
		// From Linux 6.12, a thread that has been moved in its sleep can have all that sleep added to its waits.
		if wait := now.Wait - before.Wait; wait > 0 && wait <= maxWait {
			c.seen.Wait += wait
		}
	}
	c.threads = threads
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
