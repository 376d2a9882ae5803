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
	"github.com/brood/brood/internal/track/event"
	"github.com/brood/brood/procfs"
)

// updateTimeout keeps an agent that hangs from holding the targets stopped.
const updateTimeout = 2 * time.Second

// killer follows the targets of one call of [Kill] while they end and fork.
type killer struct {
	ctx    context.Context
	update UpdateFunc
	// running holds the targets that have not been seen to exit, and known all of them.
	running map[process.ID]*target
	known   map[process.ID]bool
	spared  map[process.ID]bool
	// protected holds the PIDs of init, brood and its ancestors.
	protected map[int]bool
	// newest holds the targets that the last look added.
	newest       []*target
	orphanFinder orphanFinder
	results      map[event.ID]*KillResult
}

type target struct {
	leak.Target
	// state is the letter in its stat at the last look.
	state                       byte
	stopped, terminated, killed bool
	// refusal says why it gets no more signals.
	refusal error
}

func newKiller(ctx context.Context, update UpdateFunc) *killer {
	k := &killer{
		ctx: ctx, update: update, running: map[process.ID]*target{}, known: map[process.ID]bool{}, spared: map[process.ID]bool{},
		protected: map[int]bool{1: true}, orphanFinder: newOrphanFinder(), results: map[event.ID]*KillResult{},
	}
	self, _ := procfs.Default().Self() // Without a PID here, brood has no ancestor here.
	for _, stat := range process.ReadAncestry(self) {
		k.protected[stat.PID], k.protected[stat.PPID] = true, true
	}
	return k
}

// look takes in the processes born since the last look, and observes exits. It
// reports whether any was born.
func (k *killer) look() (born bool) {
	k.newest = nil
	// A process that the table lacks does not become a target. Exits are observed apart.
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
		k.spared[id], k.orphanFinder.outsiders[id] = true, true
		if t := k.running[id]; t != nil && t.stopped {
			k.signal(t, unix.SIGCONT)
		}
		delete(k.running, id)
	}
	for _, t := range selection.Targets {
		k.add(t)
	}
}

// add returns nil if the process is spared, or a target already.
func (k *killer) add(selected leak.Target) *target {
	if k.known[selected.ID] || k.spared[selected.ID] {
		return nil
	}
	t := &target{Target: selected}
	if k.protected[t.PID] {
		t.refusal = ErrProtected
	}
	if k.results[t.Leak] == nil {
		k.results[t.Leak] = new(KillResult)
	}
	k.known[t.ID], k.running[t.ID], k.newest = true, t, append(k.newest, t)
	return t
}

func (k *killer) addChildren(now *process.Table) {
	isNew := func(p *process.Process) bool { return !k.known[p.ID()] && !k.spared[p.ID()] }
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

// observe notes an exit. A process that merely cannot be seen has not exited.
func (k *killer) observe(t *target) {
	switch state, stat := t.Look(); state {
	case process.Alive:
		t.state = stat.State
	case process.Gone:
		delete(k.running, t.ID)
		if k.results[t.Leak].Exited++; t.killed {
			k.results[t.Leak].Killed++
		}
	}
}

// noteRunaways is for the end of the time allowed. A process that was born and
// gone within the last look has most likely left a child.
func (k *killer) noteRunaways() {
	for _, t := range k.newest {
		if result := k.results[t.Leak]; k.running[t.ID] == nil && len(result.Survivors) == 0 {
			result.Survivors = []Survivor{{t.ID, "a child", ErrRunaway}}
		}
	}
}
