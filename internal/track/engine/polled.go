package engine

import (
	"bytes"

	"golang.org/x/sys/unix"

	"github.com/brood/brood/internal/classify/program"
	"github.com/brood/brood/internal/linux/child"
	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/track/event"
	"github.com/brood/brood/internal/track/model"
	"github.com/brood/brood/procfs"
)

// polled is a member as the last poll saw it.
type polled struct {
	id     event.ID
	seen   event.Time
	space  uint64
	image  event.Image
	forked bool
	// ended is a zombie, which is watched until it is collected.
	ended bool
}

// forkedNoExec is PF_FORKNOEXEC among the flags in stat.
const forkedNoExec = 0x40

// admit reports a new member, and returns whether it is alive.
func (p *poller) admit(sink event.Sink, stat procfs.Stat, found event.Found) bool {
	p.lastSpace++
	m := &polled{
		id: process.IDIn(stat).Event(), seen: process.Now(), space: p.lastSpace,
		image: event.Image{Name: stat.Name}, forked: stat.Flags&forkedNoExec != 0,
	}
	p.members[stat.PID] = m
	_ = process.With(process.IDIn(stat), func(dir process.Dir) error { // If this fails, refresh finds out why.
		m.image = readImage(dir, stat.Name)
		found.Space, found.UID = m.measure(dir)
		return nil
	})
	found.At, found.Process, found.Forked, found.Image = m.seen, m.id, m.forked, &m.image
	sink.Found(found)
	if found.Space.ID == 0 {
		p.refresh(sink, m)
	}
	return !m.ended
}

// refresh reports what has become of a member since the last poll.
func (p *poller) refresh(sink event.Sink, m *polled) {
	id := process.IDOf(m.id)
	err := process.With(id, func(dir process.Dir) error {
		stat, err := dir.Stat()
		if err == nil && stat.Ended() {
			p.collect(sink, m, stat.PPID)
		} else if err == nil {
			p.sample(sink, m, dir, stat)
		}
		return err
	})
	// Through an outer /proc that hides processes, no exit could ever be proved.
	if err != nil && (!id.MayRun() || process.IsGone(err) && p.self.Depth > 0) {
		p.end(sink, m, event.Exit{})
		delete(p.members, m.id.PID)
	}
}

func (p *poller) sample(sink event.Sink, m *polled, dir process.Dir, stat procfs.Stat) {
	last, forked := m.seen, stat.Flags&forkedNoExec != 0
	m.seen = process.Now()
	image := readImage(dir, stat.Name)
	if bytes.HasPrefix(image.Args, []byte(model.MarkProgram+"\x00")) {
		return // The pipe has brought this mark already.
	}
	changed := len(image.Args) > 0 && !bytes.Equal(image.Args, m.image.Args)
	// New arguments may be only a title. A look in the middle of an exec finds none yet.
	isNewProgram := changed && (len(m.image.Args) == 0 || program.HasBoundaries(image.Args) || image.Executable != m.image.Executable)
	execed := !forked && (isNewProgram || m.forked && len(image.Args) > 0)
	if execed {
		p.lastSpace++
		m.space, m.forked = p.lastSpace, false
	}
	space, uid := m.measure(dir)

	renamed := len(image.Args) > 0 && image.Name != m.image.Name
	if changed || renamed {
		m.image = image
	}
	if execed {
		// It happened after the last poll, and children's start times are rounded down.
		since := process.RoundToTick(last)
		sink.Exec(event.Exec{At: since, Process: m.id, UID: uid, Space: space, Image: image})
	} else if changed || renamed {
		sink.Title(event.Title{At: m.seen, Process: m.id, Name: image.Name, Args: image.Args})
	}
	if space.ID != 0 {
		sink.Memory(event.Memory{At: m.seen, Space: space})
	}
}

func (m *polled) measure(dir process.Dir) (event.Space, uint32) {
	status, err := dir.Status()
	if err != nil || status.RSSBytes == nil || status.PrivateBytes == nil {
		return event.Space{}, status.UID
	}
	space := event.Space{ID: m.space, Now: event.Usage{RSS: *status.RSSBytes, Private: *status.PrivateBytes}}
	space.Peak, space.Swap = space.Now, *status.SwapBytes
	if status.PeakRSSBytes != nil {
		space.Peak.RSS = max(space.Now.RSS, *status.PeakRSSBytes)
	}
	return space, status.UID
}

// collect ends a zombie. Only its parent can learn its status, and brood is the
// parent of the root and of orphans. The root is left for its launcher to collect.
func (p *poller) collect(sink event.Sink, m *polled, parent int) {
	var exit event.Exit
	if parent == p.self.PID {
		options := unix.WNOHANG
		if m.id == p.root || !p.subreaper {
			options |= unix.WNOWAIT
		}
		pid, status, _ := child.Wait(p.self.SystemPID(m.id.PID), options) // a failure leaves it unobserved
		exit.WaitStatus, exit.Observed = uint32(status), pid != 0
	}
	p.end(sink, m, exit)
}

func (p *poller) end(sink event.Sink, m *polled, exit event.Exit) {
	if !m.ended {
		m.ended = true
		exit.At, exit.Process = process.Now(), m.id
		sink.Exit(exit)
	}
}
