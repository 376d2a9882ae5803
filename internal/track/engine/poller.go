package engine

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/rs/zerolog"

	"github.com/brood/brood/internal/linux/child"
	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/track/event"
	"github.com/brood/brood/internal/track/markpipe"
	"github.com/brood/brood/procfs"
)

// poller is the source that needs no privilege. It lists /proc, and takes a process for a member if its current
// parent is one. It misses whatever begins and ends between two polls.
type poller struct {
	self      process.Self
	subreaper bool
	wake      chan struct{}
	// marks is nil if the pipe could not be made.
	marks *markpipe.Pipe

	// docker is nil unless signs of Docker's use are wanted.
	docker *dockerWatch

	// root is the launched process. It is reported as the ancestor of processes whose creator was not seen.
	root    event.ID
	members map[int]*polledMember
	// outsiders are the PIDs outside the job, which a poll need not read again.
	outsiders map[int]bool
	// lastSpace is the last ID that was given to an address space.
	lastSpace uint64
	// polledAt is when the last poll began.
	polledAt event.Time
	// growth has the current poll's events for members that have grown.
	growth []event.Memory
}

func newPoller(self process.Self, subreaper bool, log zerolog.Logger) (*poller, error) {
	if subreaper {
		if err := child.SetSubreaper(true); err != nil {
			return nil, fmt.Errorf("become a subreaper: %w", err)
		}
	}
	marks, err := markpipe.Open()
	if err != nil {
		log.Warn().Err(err).Msg("marks will be missed")
	}
	return &poller{
		self: self, subreaper: subreaper, wake: make(chan struct{}, 1), marks: marks,
		members: map[int]*polledMember{}, outsiders: map[int]bool{},
	}, nil
}

func (p *poller) Close() (err error) {
	for _, member := range p.members {
		member.closePidfd()
	}
	if p.marks != nil {
		err = p.marks.Close()
	}
	if p.subreaper {
		return errors.Join(err, child.SetSubreaper(false))
	}
	return err
}

func (p *poller) Wake() error {
	notify(p.wake)
	return nil
}

// Expect marks the existing PIDs as outside the job. That includes brood's own earlier children.
func (p *poller) Expect(int) error {
	pids, err := procfs.Default().PIDs()
	for _, pid := range pids {
		if p.members[pid] == nil {
			p.outsiders[pid] = true
		}
	}
	return err
}

// launched makes a child that brood has just started the root. The child has not been reaped, so it is in /proc even
// if it has ended. systemPID is its number in brood's own PID namespace.
func (p *poller) launched(sink event.Sink, thread, systemPID int) error {
	newProcesses, err := p.newProcesses()
	if err != nil {
		return err
	}
	i := slices.IndexFunc(newProcesses, func(s procfs.Stat) bool {
		return s.PPID == p.self.PID && p.self.SystemPID(s.PID) == systemPID
	})
	if i < 0 {
		return fmt.Errorf("the command, PID %d, does not show in /proc", systemPID)
	}
	p.root = process.IDFromStat(newProcesses[i]).Event()
	sink.Fork(event.Fork{At: p.root.Start, Process: p.root, Thread: thread, UID: uint32(unix.Getuid())})
	p.addMember(sink, newProcesses[i], event.Found{})
	return nil
}

// Scan adopts the tree below root.
func (p *poller) Scan(sink event.Sink, root int) error {
	stat, err := procfs.Default().Stat(root)
	pids, _ := procfs.Default().PIDs() // Stat also works for a thread, but this list has only processes.
	if err != nil || stat.Ended() || !slices.Contains(pids, root) {
		return nil // The caller notices that root is not in the model.
	}
	clear(p.outsiders)
	p.addMember(sink, stat, event.Found{Adopted: true})
	_, err = p.discover(sink, true)
	return err
}

func (p *poller) Collect(sink event.Sink, wait time.Duration) error {
	if wait > 0 && p.pause(wait) {
		return nil // The caller of Wake polls next.
	}
	// Only the marks that were sent before the poll are applied after it. That way the model has each mark's
	// sender, and a reading of memory from after the mark was sent.
	waiting := p.marks.Waiting()
	var err error
	if waiting == 0 {
		err = p.poll(sink)
	} else {
		err = p.pollWithMarks(sink, waiting)
	}
	p.docker.look(sink, p.members, p.root.PID != 0 && p.members[p.root.PID] == nil)
	return err
}

// pause waits until the time is up, a mark arrives, or Wake is called. It reports whether Wake was called.
func (p *poller) pause(wait time.Duration) (woken bool) {
	for timeout := time.After(wait); p.marks.Waiting() == 0; {
		select {
		case <-p.wake:
			return true
		case <-timeout:
			return false
		case <-p.marks.Arrived():
		}
	}
	return false
}

func (p *poller) poll(sink event.Sink) error {
	p.polledAt = process.Now()
	if len(p.members) == 0 && !p.inheritsOrphans() {
		return nil
	}
	for _, member := range slices.SortedFunc(maps.Values(p.members), olderFirst) {
		p.refresh(sink, member)
	}
	p.sendGrowth(sink)
	// A new member that has already ended may have left a child that was not in the listing, so list again.
	for range 8 {
		if again, err := p.discover(sink, false); err != nil || !again {
			return err
		}
	}
	return nil
}

// sendGrowth comes after the events for all that has shrunk or ended. Otherwise a sum would have one member's new
// size beside another's old one, and be higher than the job ever was.
func (p *poller) sendGrowth(sink event.Sink) {
	for _, grown := range p.growth {
		sink.Memory(grown)
	}
	p.growth = p.growth[:0]
}

func olderFirst(a, b *polledMember) int { return a.id.Compare(b.id) }

func (p *poller) inheritsOrphans() bool { return p.subreaper && p.root.PID != 0 }

// newProcesses returns the processes that are neither members nor outsiders, oldest first.
func (p *poller) newProcesses() ([]procfs.Stat, error) {
	pids, err := procfs.Default().PIDs()
	if err != nil {
		return nil, err
	}
	maps.DeleteFunc(p.outsiders, func(pid int, _ bool) bool {
		_, listed := slices.BinarySearch(pids, pid)
		return !listed
	})
	var stats []procfs.Stat
	for _, pid := range pids {
		if p.members[pid] != nil || p.outsiders[pid] {
			continue
		}
		stat, err := procfs.Default().Stat(pid)
		if err == nil && process.IsWitness(stat) {
			p.outsiders[pid] = true
		} else if err == nil {
			stats = append(stats, stat)
		}
	}
	slices.SortStableFunc(stats, func(a, b procfs.Stat) int { return cmp.Compare(a.StartTicks, b.StartTicks) })
	return stats, nil
}

// discover sorts the new processes into members and outsiders, by their parents. A process whose parent is neither
// is left for the next poll. It reports whether a new member had already ended.
func (p *poller) discover(sink event.Sink, adopted bool) (someEnded bool, err error) {
	unplaced, err := p.newProcesses()
	place := func(stat procfs.Stat) bool {
		found := event.Found{Ancestor: p.root, Adopted: adopted}
		switch parent := p.members[stat.PPID]; {
		case parent != nil && process.IDFromEvent(parent.id).StartTicks <= stat.StartTicks:
			found.Parent = parent.id
			p.refreshIfArgumentsChanged(sink, parent)
		case stat.PPID == p.self.PID && p.inheritsOrphans():
			// This is an orphan of the job, whose creator is unknown.
		case stat.PPID == 0 || p.outsiders[stat.PPID]:
			p.outsiders[stat.PID] = true
			if !adopted {
				p.docker.noteOutsider(stat)
			}
			return true
		default:
			return false
		}
		if !p.addMember(sink, stat, found) {
			someEnded = true
		}
		return true
	}
	// Repeat while that places more, since a child can be listed before its parent.
	for before := 0; len(unplaced) != before; {
		before = len(unplaced)
		unplaced = slices.DeleteFunc(unplaced, place)
	}
	return someEnded, err
}
