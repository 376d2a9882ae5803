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

// poller is the source that needs no privilege. It finds members by their
// current parent, and misses what begins and ends between two polls.
type poller struct {
	self      process.Self
	subreaper bool
	wake      chan struct{}
	// marks is nil if the pipe could not be made.
	marks *markpipe.Pipe

	// root is the launched process, which stands in for unseen creators.
	root    event.ID
	members map[int]*polled
	// strangers are the PIDs outside the job, which a poll need not read again.
	strangers map[int]bool
	lastSpace uint64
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
		marks: marks,
		self:  self, subreaper: subreaper, wake: make(chan struct{}, 1),
		members: map[int]*polled{}, strangers: map[int]bool{},
	}, nil
}

func (p *poller) Close() (err error) {
	if p.marks != nil {
		err = p.marks.Close()
	}
	if p.subreaper {
		return errors.Join(err, child.SetSubreaper(false))
	}
	return err
}

func (p *poller) Wake() error {
	select {
	case p.wake <- struct{}{}:
	default:
	}
	return nil
}

// Expect takes all that runs now for strangers, brood's own older children too.
func (p *poller) Expect(int) error {
	pids, err := procfs.Default().PIDs()
	for _, pid := range pids {
		if p.members[pid] == nil {
			p.strangers[pid] = true
		}
	}
	return err
}

// launched takes a child of brood's as a root. Nobody has collected it yet.
func (p *poller) launched(sink event.Sink, thread, systemPID int) error {
	newcomers, err := p.newcomers()
	if err != nil {
		return err
	}
	i := slices.IndexFunc(newcomers, func(s procfs.Stat) bool {
		return s.PPID == p.self.PID && p.self.SystemPID(s.PID) == systemPID
	})
	if i < 0 {
		return fmt.Errorf("the command, PID %d, does not show in /proc", systemPID)
	}
	p.root = process.IDIn(newcomers[i]).Event()
	sink.Fork(event.Fork{At: p.root.Start, Process: p.root, Thread: thread, UID: uint32(unix.Getuid())})
	p.admit(sink, newcomers[i], event.Found{})
	return nil
}

// Census adopts the tree below root.
func (p *poller) Census(sink event.Sink, root int) error {
	stat, err := procfs.Default().Stat(root)
	pids, _ := procfs.Default().PIDs() // which lack threads
	if err != nil || stat.Ended() || !slices.Contains(pids, root) {
		return nil // the caller finds that the model lacks it
	}
	clear(p.strangers)
	p.admit(sink, stat, event.Found{Adopted: true})
	_, err = p.discover(sink, true)
	return err
}

func (p *poller) Collect(sink event.Sink, wait time.Duration) error {
	if wait > 0 && p.pause(wait) {
		return nil // whoever woke us polls next
	}
	// A mark starts from the memory after it was sent, and its caller may be new. So the poll comes between.
	waiting := p.marks.Waiting()
	err := p.poll(sink)
	for _, m := range p.marks.Take(waiting) {
		if member := p.members[m.PID]; member != nil {
			sink.Mark(event.Mark{At: process.Now(), Process: member.id, ForCreator: m.ForCreator, Verb: m.Verb, Text: m.Text})
		}
	}
	return err
}

// pause ends early for a mark, and reports whether Wake ended it.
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
	if len(p.members) == 0 && !p.inheritsOrphans() {
		return nil
	}
	for _, member := range slices.SortedFunc(maps.Values(p.members), olderFirst) {
		p.refresh(sink, member)
	}
	// A newcomer that has ended may have left a child that the listing lacks.
	for range 8 {
		if again, err := p.discover(sink, false); err != nil || !again {
			return err
		}
	}
	return nil
}

func olderFirst(a, b *polled) int { return a.id.Compare(b.id) }

func (p *poller) inheritsOrphans() bool { return p.subreaper && p.root.PID != 0 }

// newcomers returns the processes that are neither members nor strangers, oldest first.
func (p *poller) newcomers() ([]procfs.Stat, error) {
	pids, err := procfs.Default().PIDs()
	if err != nil {
		return nil, err
	}
	maps.DeleteFunc(p.strangers, func(pid int, _ bool) bool {
		_, there := slices.BinarySearch(pids, pid)
		return !there
	})
	var stats []procfs.Stat
	for _, pid := range pids {
		if p.members[pid] != nil || p.strangers[pid] {
			continue
		}
		if stat, err := procfs.Default().Stat(pid); err == nil {
			stats = append(stats, stat)
		}
	}
	slices.SortStableFunc(stats, func(a, b procfs.Stat) int { return cmp.Compare(a.StartTicks, b.StartTicks) })
	return stats, nil
}

// discover places each newcomer by its parent, and reports whether a new member
// had ended. One whose parent is unknown waits for the next poll.
func (p *poller) discover(sink event.Sink, adopted bool) (someEnded bool, err error) {
	unplaced, err := p.newcomers()
	place := func(stat procfs.Stat) bool {
		found := event.Found{Ancestor: p.root, Adopted: adopted}
		switch parent := p.members[stat.PPID]; {
		case parent != nil && process.IDOf(parent.id).StartTicks <= stat.StartTicks:
			found.Parent = parent.id
		case stat.PPID == p.self.PID && p.inheritsOrphans():
		case stat.PPID == 0 || p.strangers[stat.PPID]:
			p.strangers[stat.PID] = true
			return true
		default:
			return false
		}
		someEnded = !p.admit(sink, stat, found) || someEnded
		return true
	}
	for before := 0; len(unplaced) != before; {
		before = len(unplaced)
		unplaced = slices.DeleteFunc(unplaced, place)
	}
	return someEnded, err
}
