package engine

import (
	"bytes"
	"os"

	"golang.org/x/sys/unix"

	"github.com/brood/brood/internal/classify/program"
	"github.com/brood/brood/internal/linux/child"
	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/track/event"
	"github.com/brood/brood/internal/track/model"
	"github.com/brood/brood/procfs"
)

// polledMember is a member as the last poll saw it.
type polledMember struct {
	id    event.ID
	seen  event.Time
	space uint64
	// last is the latest reading of its memory.
	last  event.Space
	image event.Image
	cpu   polledCPU
	// pidfd is nil unless its exit status is a test's outcome.
	pidfd *os.File
	// setsMarks says that an adapter runs in it.
	setsMarks bool
	// forked says that it has not exec'd since its fork.
	forked bool
	// ended says that its exit has been reported. It stays a member until it has been reaped.
	ended bool
}

// addMember reports a new member, and returns whether it is still running.
func (p *poller) addMember(sink event.Sink, stat procfs.Stat, found event.Found) bool {
	p.lastSpace++
	m := &polledMember{
		id: process.IDFromStat(stat).Event(), seen: process.Now(), space: p.lastSpace,
		image: event.Image{Name: stat.Name}, forked: process.IsForked(stat),
	}
	m.cpu = polledCPU{systemPID: p.self.SystemPID(stat.PID), parent: stat.PPID}
	m.cpu.threads.polledAt = m.id.Start
	p.members[stat.PID] = m
	// If this read fails, the space stays unknown, and refresh below finds out why.
	_ = process.With(process.IDFromStat(stat), func(dir process.Dir) error {
		m.image = readImage(dir, stat.Name)
		found.Space, found.UID = m.measure(dir, stat)
		m.last = found.Space
		return nil
	})
	p.keepStatusOfTest(m, stat.PPID)
	found.At = m.seen
	found.Process = m.id
	found.Forked = m.forked
	found.Image = &m.image
	sink.Found(found)
	if found.Space.ID == 0 {
		p.refresh(sink, m)
	} else {
		_ = process.With(process.IDFromStat(stat), func(dir process.Dir) error { // If this fails, the next poll notices.
			p.sendCPU(sink, m, dir, stat)
			return nil
		})
	}
	return !m.ended
}

// refresh reports what has happened to a member since the last poll.
func (p *poller) refresh(sink event.Sink, m *polledMember) {
	id := process.IDFromEvent(m.id)
	err := process.With(id, func(dir process.Dir) error {
		stat, err := dir.Stat()
		if err == nil {
			p.sendCPU(sink, m, dir, stat)
		}
		if err == nil && stat.Ended() {
			p.endZombie(sink, m, stat.PPID)
		} else if err == nil {
			p.update(sink, m, dir, stat)
		}
		return err
	})
	// If brood's /proc belongs to an outer PID namespace and hides processes, MayBeAlive is always true.
	// There, one that is missing from /proc counts as ended.
	if err != nil && (!id.MayBeAlive() || process.IsGone(err) && p.self.Depth > 0) {
		p.end(sink, m, event.Exit{})
		p.accountFor(m)
		delete(p.members, m.id.PID)
	}
}

// refreshIfArgumentsChanged is for the parent of a new member. The model judges the two together, and the poll may
// have read the parent before its exec, or amid a new title.
func (p *poller) refreshIfArgumentsChanged(sink event.Sink, m *polledMember) {
	args, _ := process.Read(process.IDFromEvent(m.id), process.Dir.Cmdline) // If this fails, the next poll notices.
	if len(args) > 0 && !bytes.Equal(args, m.image.Args) {
		p.refresh(sink, m)
		p.sendGrowth(sink)
	}
}

// update sends the events for a running member: an exec or a new title, and its memory.
func (p *poller) update(sink event.Sink, m *polledMember, dir process.Dir, stat procfs.Stat) {
	lastSeen := m.seen
	m.seen = process.Now()
	image := readImage(dir, stat.Name)
	if bytes.HasPrefix(image.Args, []byte(model.MarkProgram+"\x00")) {
		return // This is `brood mark`, whose mark has come through the pipe.
	}
	// In the middle of an exec the arguments are empty. Changed arguments may be only a new title, which is one
	// string and leaves the executable as it was.
	hasArgs := len(image.Args) > 0
	changed := hasArgs && !bytes.Equal(image.Args, m.image.Args)
	isNewProgram := changed &&
		(len(m.image.Args) == 0 || program.HasBoundaries(image.Args) || image.Executable != m.image.Executable)
	execed := !process.IsForked(stat) && (isNewProgram || m.forked && hasArgs)
	if execed {
		p.lastSpace++
		m.space = p.lastSpace
		m.forked = false
	}
	space, uid := m.measure(dir, stat)

	renamed := hasArgs && image.Name != m.image.Name
	if changed || renamed {
		m.image = image
	}
	if execed {
		// Use the earliest possible time, rounded down as start times in /proc are, so that the exec comes before
		// the children that the new program has started.
		at := process.RoundToTick(lastSeen)
		p.keepStatusOfTest(m, stat.PPID)
		sink.Exec(event.Exec{At: at, Process: m.id, UID: uid, Space: space, Image: image})
	} else if changed || renamed {
		sink.Title(event.Title{At: m.seen, Process: m.id, Name: image.Name, Args: image.Args})
	}
	switch memory := (event.Memory{At: m.seen, Space: space}); {
	case space.ID == 0:
		return
	case space.Now.Private > m.last.Now.Private:
		p.growth = append(p.growth, memory)
	default:
		sink.Memory(memory)
	}
	m.last = space
}

// measure returns the member's memory, which is the zero Space if it cannot be read, and its UID.
func (m *polledMember) measure(dir process.Dir, stat procfs.Stat) (event.Space, uint32) {
	status, err := dir.Status()
	if err != nil || status.RSSBytes == nil || status.PrivateBytes == nil {
		return event.Space{}, status.UID
	}
	now := event.Usage{RSS: *status.RSSBytes, Private: *status.PrivateBytes}
	space := event.Space{ID: m.space, Now: now, Peak: now, Stack: stat.StartStack, Swap: *status.SwapBytes}
	if status.PeakRSSBytes != nil {
		space.Peak.RSS = max(space.Now.RSS, *status.PeakRSSBytes)
	}
	return space, status.UID
}

// endZombie reports the exit of a zombie. Only the parent can get its status, and brood is the parent of the root
// and, as a subreaper, of orphans. Orphans are reaped here. The root is left for the caller of Launch.
func (p *poller) endZombie(sink event.Sink, m *polledMember, parent int) {
	var exit event.Exit
	if parent == p.self.PID {
		options := unix.WNOHANG
		if m.id == p.root || !p.subreaper {
			options |= unix.WNOWAIT
		}
		pid, status, _ := child.Wait(p.self.SystemPID(m.id.PID), options) // If this fails, the status stays unknown.
		exit = event.Exit{WaitStatus: uint32(status), Observed: pid != 0}
	}
	p.end(sink, m, exit)
}

func (p *poller) end(sink event.Sink, m *polledMember, exit event.Exit) {
	if !m.ended {
		m.ended = true
		exit.At = process.Now()
		exit.Process = m.id
		m.addKeptStatus(&exit)
		sink.Exit(exit)
	}
}
