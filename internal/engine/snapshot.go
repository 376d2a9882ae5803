package engine

import (
	"slices"
	"strings"
	"time"

	"github.com/brood/brood/internal/event"
	"github.com/brood/brood/internal/model"
)

// Snapshot is a job in the model, with what /proc adds to it.
type Snapshot struct {
	model.Snapshot
	Source Source
	// Interval is the time between polls under Procfs.
	Interval  time.Duration
	StartedAt time.Time
	// Readings holds the running members that could be read.
	Readings map[event.ID]Reading
	Zombies  []Zombie
}

// Reading is a running process as /proc shows it. Nil is unknown.
type Reading struct {
	RSS, Private *uint64
	CPU          time.Duration
}

// Zombie is a member that has ended, and that its parent does not collect.
type Zombie struct {
	Process    event.ID
	ParentPID  int
	ParentName string
}

func (j *Job) snapshot(take func() model.Snapshot) (*Snapshot, error) {
	e := j.engine
	s := &Snapshot{Source: e.opts.Source, StartedAt: j.startedAt, Readings: map[event.ID]Reading{}}
	if s.Source == Procfs {
		s.Interval = e.opts.Latency
	}
	err := j.doOpen(func() {
		e.verify(j.job)
		s.Snapshot = take()
	})
	if err != nil {
		return nil, err
	}
	for i := range s.Processes {
		if p := &s.Processes[i]; !p.Ended {
			if reading, ok := e.proc.read(p.ID); ok {
				s.Readings[p.ID] = reading
			}
		}
	}
	if !s.Open {
		s.Zombies = e.proc.zombiesAmong(s.Processes)
	}
	return s, nil
}

func (p proc) read(id event.ID) (Reading, bool) {
	process, err := p.open(id)
	if err != nil {
		return Reading{}, false
	}
	defer process.Close()
	stat, err := process.Stat()
	if err != nil {
		return Reading{}, false
	}
	status, err := process.Status()
	const tick = 10 * time.Millisecond
	return Reading{RSS: status.RSSBytes, Private: status.PrivateBytes, CPU: time.Duration(stat.CPUTicks) * tick}, err == nil
}

// collectPatience is how long a parent may take to collect a child that has
// just ended, before it is blamed for it.
const collectPatience = 100 * time.Millisecond

func (p proc) zombiesAmong(members []model.Process) []Zombie {
	pids, err := p.PIDs()
	if err != nil {
		return nil
	}
	var suspects []Zombie
	for i := range members {
		if _, there := slices.BinarySearch(pids, members[i].ID.PID); there && members[i].Ended {
			suspects = append(suspects, Zombie{Process: members[i].ID})
		}
	}
	for waited := time.Duration(0); ; waited += collectPatience / 10 {
		suspects = p.uncollected(suspects)
		if len(suspects) == 0 || waited >= collectPatience {
			break
		}
		time.Sleep(collectPatience / 10)
	}
	for i, zombie := range suspects {
		if parent, err := p.Stat(zombie.ParentPID); err == nil {
			// What follows a space may be an argument, from a title.
			suspects[i].ParentName, _, _ = strings.Cut(parent.Name, " ")
		}
	}
	return suspects
}

func (p proc) uncollected(suspects []Zombie) []Zombie {
	var left []Zombie
	for _, suspect := range suspects {
		stat, err := p.Stat(suspect.Process.PID)
		// brood collects its own.
		if err == nil && stat.StartTicks == suspect.Process.StartTicks() && stat.Ended() && stat.PPID != p.self {
			left = append(left, Zombie{Process: suspect.Process, ParentPID: stat.PPID})
		}
	}
	return left
}
