package daemon

import (
	"maps"
	"slices"
	"sync"

	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/linux/socket"
	"github.com/brood/brood/procfs"
)

const (
	// maxElsewhere is how many processes outside the workspace have their stat read at the start, in case the job
	// goes to their directory. The others are read only when it does.
	maxElsewhere = 32
	// maxFollowed is how many of a job's processes are asked for their directory at one time.
	maxFollowed = 32
)

// Watch holds the state of a job's possible daemons from before the job. It is safe for concurrent use.
type Watch struct {
	owner owner
	// started is when the watch began, in ticks, and hugeFaults the host's count then.
	started, hugeFaults uint64

	mu        sync.Mutex
	workspace workspace
	// excluded holds the processes that are no daemons, whatever they do.
	excluded map[process.ID]bool
	// older holds the owner's processes from before the job by their PIDs, apart from those in a home directory.
	older   map[int]*older
	daemons map[process.ID]*daemon
	// lowestShared is the least shared memory that the host was seen to have, and sharedRise the most since then.
	lowestShared, sharedRise uint64
}

func (w *Watch) measureShared() {
	now := sharedOnHost()
	w.lowestShared = min(w.lowestShared, now)
	w.sharedRise = max(w.sharedRise, now-w.lowestShared)
}

type older struct {
	cwd string
	// stat is nil until it has been read.
	stat *procfs.Stat
	// examined says that it has been checked for a listening socket.
	examined bool
}

type daemon struct {
	// pid is the one that the owner sees.
	pid    int
	name   string
	before tree
}

// Start must be called before the job can ask a daemon for work. anchor is the job's root, or the thread that will
// create it, and gives the job's user and directory. init is the first process of the PID namespace in which the
// report will be read, or zero for brood's own.
func Start(self process.Self, anchor int, init process.ID) (*Watch, error) {
	w := &Watch{
		started:  ticksAt(process.Now()),
		excluded: map[process.ID]bool{}, older: map[int]*older{}, daemons: map[process.ID]*daemon{},
	}
	launcher, err := process.ReadPID(anchor, func(dir process.Dir) (pid int, err error) {
		if w.owner, err = readOwner(dir, init); err != nil {
			return 0, err
		}
		w.workspace.homes = w.owner.homes(dir)
		w.workspace.add(dir, w.workspace.isHome)
		return dir.ThreadGroup()
	})
	if err != nil {
		return nil, err
	}
	// A CI runner listens, and grows with the job's log.
	for _, pid := range slices.Compact([]int{self.PID, launcher}) {
		for _, stat := range process.ReadAncestry(pid) {
			w.excluded[process.IDFromStat(stat)] = true
		}
	}
	dirs, err := process.WorkingDirs(w.owner.uid, func(cwd string) bool { return !w.workspace.isHome(cwd) })
	if err != nil {
		return nil, err
	}
	w.hugeFaults, w.lowestShared = hugeFaults(), sharedOnHost()
	w.noteOlder(dirs)
	w.examineOlder(func(t tree) tree { return t })
	return w, nil
}

func (w *Watch) noteOlder(dirs map[int]string) {
	elsewhere := 0
	// An earlier step's daemon is likely to have a high PID.
	for _, pid := range slices.Backward(slices.Sorted(maps.Keys(dirs))) {
		p := &older{cwd: dirs[pid]}
		w.older[pid] = p
		if elsewhere < maxElsewhere && !w.workspace.hasPath(p.cwd) {
			elsewhere++
			p.readStat(pid)
		}
	}
}

// readStat reads the stat unless it is known, and reports whether it is known now.
func (p *older) readStat(pid int) bool {
	if p.stat == nil {
		if stat, err := procfs.Default().Stat(pid); err == nil {
			p.stat = &stat
		}
	}
	return p.stat != nil
}

// examineOlder finds the daemons among the older processes that the workspace has come to include. asAtStart
// corrects a tree that is read after the job has begun.
func (w *Watch) examineOlder(asAtStart func(tree) tree) {
	var servers socket.Servers
	for pid, p := range w.older {
		if p.examined || !w.workspace.hasPath(p.cwd) {
			continue
		}
		p.examined = true
		if !p.readStat(pid) {
			continue
		}
		id := process.IDFromStat(*p.stat)
		if d := w.recognise(*p.stat, p.cwd, &servers); d != nil {
			d.before = asAtStart(readTree(id, w.owner, map[process.ID]bool{}))
			w.daemons[id] = d
		}
	}
}

// recognise returns nil unless a process is a daemon.
func (w *Watch) recognise(stat procfs.Stat, cwd string, servers *socket.Servers) *daemon {
	id := process.IDFromStat(stat)
	if w.excluded[id] || stat.Name == "brood" {
		return nil
	}
	pid, _ := process.Read(id, func(dir process.Dir) (int, error) {
		if listens, err := servers.IsServer(dir); !listens || !w.workspace.has(dir, cwd) {
			return 0, err
		}
		return w.owner.pidOf(dir), nil
	})
	if pid == 0 {
		return nil
	}
	return &daemon{pid: pid, name: stat.Name}
}

// asAtStart turns a tree that was read at any time into one that holds no work for the job, as far as that is known.
func (w *Watch) asAtStart(t tree) tree {
	for id, r := range t {
		if stat := w.statAtStart(id); stat == nil && id.StartTicks > w.started {
			delete(t, id)
		} else if stat != nil && (stat.Faults != r.Faults || stat.ReapedFaults != r.ReapedFaults) {
			t[id] = &reading{Stat: *stat}
		}
	}
	return t
}

// statAtStart returns the first stat that was read of an older process, or nil.
func (w *Watch) statAtStart(id process.ID) *procfs.Stat {
	if p := w.older[id.PID]; p != nil && p.stat != nil && p.stat.StartTicks == id.StartTicks {
		return p.stat
	}
	return nil
}

// Exclude says that a process is no daemon, as for the members of an adopted job.
func (w *Watch) Exclude(id process.ID) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.excluded[id] = true
	delete(w.daemons, id)
}

// Follow adds the directories of the job's root and its nearest descendants to the workspace, for a job that
// changes its directory.
func (w *Watch) Follow(root process.ID) {
	w.mu.Lock()
	defer w.mu.Unlock()
	grew := false
	queue := []int{root.PID}
	visit := func(dir process.Dir) ([]int, error) {
		grew = w.workspace.add(dir, w.workspace.isCommon) || grew
		return dir.ChildrenOfThread(dir.PID()) // Shells and task runners start their children from the main thread.
	}
	children, _ := process.Read(root, visit) // A process that has ended has no directory.
	queue = append(queue, children...)
	for i := 1; i < min(len(queue), maxFollowed); i++ {
		children, _ = process.ReadPID(queue[i], visit)
		queue = append(queue, children...)
	}
	if grew {
		w.examineOlder(w.asAtStart)
	}
	if len(w.daemons) > 0 {
		w.measureShared()
	}
}
