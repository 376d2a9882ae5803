package leak

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"time"

	"github.com/brood/brood/internal/pressure"
	procdir "github.com/brood/brood/internal/proc"
	"github.com/brood/brood/internal/socket"
	"github.com/brood/brood/internal/text"
	"github.com/brood/brood/procfs"
)

// kernelThread is the kernel's PF_KTHREAD.
const kernelThread = 0x00200000

// table is one pass over /proc: the live processes, without kernel threads.
type table struct {
	opts      Options
	all       []*process
	byPID     map[int]*process
	uptime    time.Duration
	tempRoots []string
	// faults concern every tree.
	faults []string
	// hidden counts the processes that we may not see at all.
	hidden int

	// The rest is filled in on demand.
	pressure *pressure.Reading
	browsers []*process
	tcp      map[string][]socket.TCP // by network namespace
}

func readTable(ctx context.Context, opts Options) (*table, error) {
	t := &table{opts: opts, tempRoots: TempRoots(), tcp: map[string][]socket.TCP{}}
	if err := t.readStats(); err != nil {
		return nil, err
	}
	for _, p := range t.all {
		// A younger parent is a stranger that got the PID during the pass.
		if parent := t.byPID[p.PPID]; parent != nil && parent != p && parent.StartTicks <= p.StartTicks {
			p.parent = parent
			parent.children = append(parent.children, p)
		}
	}
	if t.uptime = Uptime(opts.FS); opts.Uptime != nil {
		t.uptime = opts.Uptime()
	}
	// Fetched after the pass, the lineage has every process of the table.
	if opts.Lineage != nil {
		lineage, err := opts.Lineage(ctx)
		if err != nil {
			t.faults = append(t.faults, "ask the agent: "+err.Error())
		} else if lineage != nil {
			t.attach(lineage)
		}
	}
	return t, ctx.Err()
}

func (t *table) readStats() error {
	pids, err := t.pids()
	if err != nil {
		return err
	}
	t.byPID = make(map[int]*process, len(pids))
	only := map[ID]bool{}
	for _, id := range t.opts.Only {
		only[id] = true
	}
	for _, pid := range pids {
		stat, err := t.opts.FS.Stat(pid)
		switch {
		case errors.Is(err, procfs.ErrGone):
		case errors.Is(err, fs.ErrPermission):
			t.hidden++
		case err != nil:
			t.faults = append(t.faults, err.Error()) // it may belong to any tree
		case stat.Ended(), stat.Flags&kernelThread != 0:
		case t.opts.Only == nil || only[ID{pid, stat.StartTicks}]:
			p := &process{Stat: stat, fs: t.opts.FS}
			t.all, t.byPID[pid] = append(t.all, p), p
		}
	}
	return nil
}

func (t *table) pids() ([]int, error) {
	if t.opts.Only != nil {
		var pids []int
		for _, id := range t.opts.Only {
			pids = append(pids, id.PID)
		}
		return sortedSet(pids), nil
	}
	pids, err := t.opts.FS.PIDs()
	if err == nil && len(pids) == 0 {
		err = fmt.Errorf("%s shows no process: is it mounted?", t.opts.FS.Root())
	}
	return pids, err
}

func (t *table) attach(lineage *Lineage) {
	for i, origin := range lineage.Processes {
		if p := t.live(&origin.ID); p != nil {
			p.origin = &lineage.Processes[i]
		}
	}
}

// live returns the process with this identity, or nil.
func (t *table) live(id *ID) *process {
	if id == nil {
		return nil
	}
	if p := t.byPID[id.PID]; p != nil && p.StartTicks == id.StartTicks {
		return p
	}
	return nil
}

// ancestry yields p and then its ancestors. It ends even if they form a cycle.
func (t *table) ancestry(p *process) iter.Seq[*process] {
	return func(yield func(*process) bool) {
		for left := len(t.all); p != nil && left > 0 && yield(p); left-- {
			p = p.parent
		}
	}
}

// comesFrom reports whether p is ancestor or descends from it, by current
// parents or through a live creator.
func (t *table) comesFrom(p, ancestor *process) bool {
	seen := map[*process]bool{nil: true}
	for queue := []*process{p}; len(queue) > 0; queue = queue[1:] {
		if p = queue[0]; seen[p] {
			continue
		}
		seen[p] = true
		queue = append(queue, p.parent)
		if creator := p.creator(); creator != nil {
			queue = append(queue, t.live(&creator.ID))
		}
	}
	return seen[ancestor]
}

func (t *table) warnings() []string {
	warnings := append([]string{}, t.faults...)
	unread := t.hidden
	for _, p := range t.all {
		if p.loaded != nil && p.loaded.commandErr != nil && !procdir.IsGone(p.loaded.commandErr) {
			unread++
		}
	}
	if unread > 0 {
		warnings = append(warnings, text.Count(unread, "process", "processes")+" could not be read, so trees may be missing")
	}
	return warnings
}
