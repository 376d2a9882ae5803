package daemon

import (
	"maps"
	"slices"

	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/linux/socket"
	"github.com/brood/brood/internal/track/event"
	"github.com/brood/brood/procfs"
)

// minGrowth is the least growth that counts as work. A runtime's timers and collector touch a few pages.
const minGrowth = 1 << 20

// Daemon is a process outside a job that worked while the job ran, and may have grown.
type Daemon struct {
	// PID is in the namespace of the job's owner.
	PID int
	// Name is its comm, which is arbitrary bytes.
	Name string
	// Growth is the most bytes that it and its descendants can have gained. It is nil if nothing bounds that, as for
	// a daemon that has ended.
	Growth *uint64
}

// Grown returns the daemons that may have grown since the start, oldest first. members are the processes of the job
// that ran at a time. A younger process is left out, since it may be a member.
func (w *Watch) Grown(members []process.ID, at event.Time) (grown []Daemon) {
	w.mu.Lock()
	defer w.mu.Unlock()
	seen := map[process.ID]bool{}
	for _, id := range members {
		seen[id] = true
	}
	daemons := w.findLate(seen, ticksAt(at))
	maps.Copy(daemons, w.daemons)
	if len(daemons) == 0 {
		return nil
	}
	w.measureShared()
	// A worker that shares its parent's socket is in the parent's tree, whether it still runs or not.
	counted := map[process.ID]bool{}
	for _, id := range slices.SortedFunc(maps.Keys(daemons), process.ID.Compare) {
		if seen[id] || counted[id] {
			continue
		}
		d := daemons[id]
		for id := range d.before {
			counted[id] = true
		}
		now := readTree(id, w.owner, seen)
		now.rereadReaped()
		if r := now[id]; r != nil {
			d.name = r.Name
		}
		growth := faultBound{huge: minus(hugeFaults(), w.hugeFaults)}.growth(d.before, now)
		if growth != nil {
			*growth = plus(*growth, min(minus(now.written(), d.before.written()), w.sharedRise))
		}
		if growth == nil || *growth >= minGrowth {
			grown = append(grown, Daemon{PID: d.pid, Name: d.name, Growth: growth})
		}
	}
	return grown
}

// findLate finds the daemons that have started, begun to listen or entered the workspace since the start. eslint_d
// enters the directory of each request.
func (w *Watch) findLate(members map[process.ID]bool, until uint64) map[process.ID]*daemon {
	late := map[process.ID]*daemon{}
	if len(w.workspace.folders) == 0 {
		return late
	}
	dirs, _ := process.WorkingDirs(w.owner.uid, w.workspace.hasPath) // It worked at the start.
	var servers socket.Servers
	for pid, cwd := range dirs {
		stat, err := procfs.Default().Stat(pid)
		id := process.IDFromStat(stat)
		if err != nil || members[id] || w.daemons[id] != nil || id.StartTicks >= until {
			continue
		}
		earlier := w.statAtStart(id)
		if earlier != nil && earlier.Faults == stat.Faults {
			continue
		}
		d := w.recognise(stat, cwd, &servers)
		if d == nil {
			continue
		}
		// Its other processes count from nothing, since it is too late to read them.
		d.before = readTree(id, w.owner, map[process.ID]bool{})
		maps.DeleteFunc(d.before, func(id process.ID, _ *reading) bool { return w.statAtStart(id) == nil })
		d.before = w.asAtStart(d.before)
		late[id] = d
	}
	return late
}

func ticksAt(t event.Time) uint64 { return process.IDFromEvent(event.ID{Start: t}).StartTicks }
