package reap

import (
	"context"
	"errors"
	"time"

	"golang.org/x/sys/unix"

	"github.com/brood/brood/internal/leak"
	procdir "github.com/brood/brood/internal/proc"
	"github.com/brood/brood/procfs"
)

// updateTimeout keeps an agent that hangs from holding the victims stopped.
const updateTimeout = 2 * time.Second

var errProtected = errors.New("is init, brood or one of its ancestors, which brood never signals")

// hunt follows the victims of one [Order] while they end and fork.
type hunt struct {
	Order
	ctx   context.Context
	alive map[leak.ID]*victim
	// known holds every victim, ended or not.
	known     map[leak.ID]bool
	spared    map[leak.ID]bool
	protected map[int]bool
	// newest holds the victims that the last look added.
	newest []*victim
	family family
	toll   map[string]Toll
}

type victim struct {
	Target
	stat                        procfs.Stat
	stopped, terminated, killed bool
	// refusal says why it gets no more signals.
	refusal error
}

func newHunt(ctx context.Context, order Order) *hunt {
	h := &hunt{
		Order: order, ctx: ctx, alive: map[leak.ID]*victim{}, known: map[leak.ID]bool{}, spared: map[leak.ID]bool{},
		protected: map[int]bool{1: true}, family: newFamily(order.FS), toll: map[string]Toll{},
	}
	pid, _ := order.FS.Self() // without a PID here, brood has no ancestor here
	for pid > 0 && !h.protected[pid] {
		h.protected[pid] = true
		stat, _ := order.FS.Stat(pid) // what we cannot read, we do not signal either
		pid = stat.PPID
	}
	h.spare(order.Spared)
	for _, target := range order.Targets {
		h.condemn(target)
	}
	return h
}

// look takes in the processes born since the last look, and observes exits. It
// reports whether any was born.
func (h *hunt) look() (born bool) {
	h.newest = nil
	now := h.list()
	if h.Update != nil {
		ctx, cancel := context.WithTimeout(h.ctx, updateTimeout)
		targets, spared := h.Update(ctx)
		cancel()
		h.spare(spared)
		for _, target := range targets {
			h.condemn(target)
		}
	}
	h.condemnChildren(now)
	for _, orphan := range h.family.orphans(now, h.alive, h.known) {
		h.condemn(orphan)
	}
	h.condemnChildren(now)
	for _, v := range h.alive {
		h.observe(v)
	}
	return len(h.newest) > 0
}

// list reads every process that it can. One that it misses is not condemned,
// and exits are observed apart.
func (h *hunt) list() map[int]procfs.Stat {
	pids, _ := h.FS.PIDs()
	now := make(map[int]procfs.Stat, len(pids))
	for _, pid := range pids {
		if stat, err := h.FS.Stat(pid); err == nil && !stat.Ended() {
			now[pid] = stat
		}
	}
	return now
}

func idOf(stat procfs.Stat) leak.ID { return leak.ID{PID: stat.PID, StartTicks: stat.StartTicks} }

func (h *hunt) condemnChildren(now map[int]procfs.Stat) {
	strangers := map[int][]procfs.Stat{}
	for _, stat := range now {
		if id := idOf(stat); !h.known[id] && !h.spared[id] {
			strangers[stat.PPID] = append(strangers[stat.PPID], stat)
		}
	}
	var queue []*victim
	for _, v := range h.alive {
		queue = append(queue, v)
	}
	for ; len(queue) > 0; queue = queue[1:] {
		parent := queue[0]
		if len(strangers[parent.PID]) == 0 || h.protected[parent.PID] || idOf(now[parent.PID]) != parent.ID {
			continue
		}
		// The PID must have been the parent's both before and after the children were read.
		if after, err := h.FS.Stat(parent.PID); !procdir.IsGone(err) && idOf(after) != parent.ID {
			continue
		}
		for _, child := range strangers[parent.PID] {
			if child.StartTicks >= parent.StartTicks {
				if v := h.condemn(Target{idOf(child), parent.Tree, parent.Depth + 1}); v != nil {
					queue = append(queue, v)
				}
			}
		}
	}
}

// condemn returns nil if the target is known or spared.
func (h *hunt) condemn(target Target) *victim {
	if h.known[target.ID] || h.spared[target.ID] {
		return nil
	}
	v := &victim{Target: target}
	if h.protected[target.PID] {
		v.refusal = errProtected
	}
	h.known[target.ID], h.alive[target.ID], h.newest = true, v, append(h.newest, v)
	return v
}

func (h *hunt) spare(ids []leak.ID) {
	for _, id := range ids {
		h.spared[id], h.family.outsiders[id] = true, true
		if v := h.alive[id]; v != nil {
			if v.stopped {
				h.signal(v, unix.SIGCONT)
			}
			delete(h.alive, id)
		}
	}
}

// observe notes an exit. A zombie has exited, and so has a process whose PID
// another has now. One that cannot be read has not.
func (h *hunt) observe(v *victim) {
	stat, err := h.FS.Stat(v.PID)
	switch {
	case err == nil && idOf(stat) == v.ID && !stat.Ended():
		v.stat = stat
	case err == nil || procdir.IsGone(err):
		delete(h.alive, v.ID)
		toll := h.toll[v.Tree]
		if toll.Exited++; v.killed {
			toll.Killed++
		}
		h.toll[v.Tree] = toll
	}
}

// noteRunaways is for the end of the time allowed. A process that was born and
// gone within the last look has most likely left a child.
func (h *hunt) noteRunaways() {
	for _, v := range h.newest {
		if toll := h.toll[v.Tree]; h.alive[v.ID] == nil && len(toll.Survivors) == 0 {
			toll.Survivors = []Survivor{{v.ID, "a child", "forks and exits faster than it can be signalled"}}
			h.toll[v.Tree] = toll
		}
	}
}

func (h *hunt) mayStop(v *victim) bool { return !h.family.hangsUpOthers(v.ID) }
