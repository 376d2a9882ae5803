package reap

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/brood/brood/internal/leak"
	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/procfs"
)

// updateTimeout keeps a hanging agent from leaving the targets stopped for long.
const updateTimeout = 2 * time.Second

// killer follows the targets of one call of [Kill] while they exit and fork.
type killer struct {
	ctx    context.Context
	update UpdateFunc
	// running holds the targets that have not been seen to exit. known also holds those that have.
	running map[process.ID]*target
	known   map[process.ID]bool
	spared  map[process.ID]bool
	// protected holds the PIDs of init, brood and its ancestors.
	protected map[int]bool
	// newest holds the targets that the last scan added.
	newest       []*target
	orphanFinder orphanFinder
	results      map[string]*KillResult
}

type target struct {
	leak.Target
	// state is the state letter in its stat file at the last scan.
	state                       byte
	stopped, terminated, killed bool
	// signalErr, unless nil, is why it gets no more signals.
	signalErr error
}

func newKiller(ctx context.Context, update UpdateFunc) *killer {
	k := &killer{
		ctx: ctx, update: update, orphanFinder: newOrphanFinder(), results: map[string]*KillResult{},
		running: map[process.ID]*target{}, known: map[process.ID]bool{}, spared: map[process.ID]bool{},
		protected: map[int]bool{1: true},
	}
	self, _ := procfs.Default().Self() // If this /proc does not show brood, it shows no ancestor either.
	for _, stat := range process.ReadAncestry(self) {
		k.protected[stat.PID], k.protected[stat.PPID] = true, true
	}
	return k
}

// scan adds the processes that were born since the last scan, and records exits. It reports whether any was born.
func (k *killer) scan() (born bool) {
	k.newest = nil
	// If the table cannot be read, this scan finds no new children, but still observes exits.
	now, err := process.ReadTable()
	if k.update != nil {
		ctx, cancel := context.WithTimeout(k.ctx, updateTimeout)
		k.apply(k.update(ctx))
		cancel()
	}
	if err == nil {
		k.addChildren(now)
		for _, orphan := range k.orphanFinder.orphans(now, k.running, k.known) {
			k.add(orphan)
		}
		k.addChildren(now)
	}
	for _, t := range k.running {
		k.observe(t)
	}
	return len(k.newest) > 0
}

func (k *killer) apply(selection leak.Selection) {
	for _, id := range selection.Spared {
		k.spared[id] = true
		k.orphanFinder.outsiders[id] = true
		if t := k.running[id]; t != nil && t.stopped {
			k.signal(t, unix.SIGCONT)
		}
		delete(k.running, id)
	}
	for _, t := range selection.Targets {
		k.add(t)
	}
}

// add returns nil if the process is spared, or is a target already.
func (k *killer) add(selected leak.Target) *target {
	if k.known[selected.ID] || k.spared[selected.ID] {
		return nil
	}
	t := &target{Target: selected}
	if k.protected[t.PID] {
		t.signalErr = ErrProtected
	}
	if k.results[t.Leak] == nil {
		k.results[t.Leak] = new(KillResult)
	}
	k.known[t.ID] = true
	k.running[t.ID] = t
	k.newest = append(k.newest, t)
	return t
}

func (k *killer) addChildren(now *process.Table) {
	isNew := func(p *process.Entry) bool { return !k.known[p.ID()] && !k.spared[p.ID()] }
	for queue := slices.Collect(maps.Values(k.running)); len(queue) > 0; queue = queue[1:] {
		parent := now.Find(queue[0].ID)
		if parent == nil || k.protected[parent.PID] || !slices.ContainsFunc(parent.Children, isNew) {
			continue
		}
		// The PID must not have passed to another process while the children were read.
		if _, err := process.Read(parent.ID(), process.Dir.Stat); err != nil && !errors.Is(err, procfs.ErrGone) {
			continue
		}
		for _, child := range parent.Children {
			if t := k.add(below(queue[0].Target, child.ID())); t != nil {
				queue = append(queue, t)
			}
		}
	}
}

// observe records a target's state or its exit. A process that /proc merely hides has not exited.
func (k *killer) observe(t *target) {
	switch state, stat := t.State(); state {
	case process.Alive:
		t.state = stat.State
	case process.Gone:
		delete(k.running, t.ID)
		k.results[t.Leak].Exited++
		if t.killed {
			k.results[t.Leak].Killed++
		}
	}
}

// recordRunaways is called when the time is up. A process that was born and exited within the last scan has most
// likely left a child, so it is reported as a survivor.
func (k *killer) recordRunaways() {
	for _, t := range k.newest {
		if result := k.results[t.Leak]; k.running[t.ID] == nil && len(result.Survivors) == 0 {
			result.Survivors = []Survivor{{ID: t.ID, Name: "a child", Cause: ErrRunaway}}
		}
	}
}
