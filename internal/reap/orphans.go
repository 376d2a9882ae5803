package reap

import (
	"github.com/brood/brood/internal/leak"
	"github.com/brood/brood/internal/linux/process"
)

// orphanFinder recognises a child that was born and orphaned between two scans. It goes by what the child can only
// have inherited from a target: the target's tag, or a session, process group or memory layout that no other
// process has had.
type orphanFinder struct {
	tags      lockLimitTags
	inherited map[process.ID]process.Inherited
	// outsiders are the processes that were seen and are no targets, or are spared.
	outsiders map[process.ID]bool
	// shared holds the traits that an outsider has had.
	shared map[trait]bool
	// recent holds the traits of the last scan's targets.
	recent map[trait]leak.Target
	// anchored holds the process groups in which a target has a parent in another
	// group of the same session. Terminating that target may orphan the group.
	anchored map[int]bool
	scanned  bool
}

// trait is one inherited property: a session, a process group, or a memory layout. The other fields are zero.
type trait process.Inherited

func newOrphanFinder() orphanFinder {
	return orphanFinder{
		inherited: map[process.ID]process.Inherited{}, outsiders: map[process.ID]bool{}, shared: map[trait]bool{},
	}
}

func (f *orphanFinder) traits(id process.ID) []trait {
	own, ok := f.inherited[id]
	if !ok {
		own, _ = process.Read(id, process.Dir.Inherited) // The zero value matches nothing.
		f.inherited[id] = own
	}
	return []trait{{Session: own.Session}, {Group: own.Group}, {Stack: own.Stack, Code: own.Code}}
}

// orphans returns the new processes that descend from targets. All other new processes become outsiders.
func (f *orphanFinder) orphans(
	now *process.Table, running map[process.ID]*target, known map[process.ID]bool,
) (orphans []leak.Target) {
	var newcomers []process.ID
	for _, p := range now.All {
		switch id := p.ID(); {
		case f.outsiders[id] || !known[id] && !f.scanned:
			f.exclude(id)
		case !known[id]:
			newcomers = append(newcomers, id)
		}
	}
	current := f.traitsOf(running)
	for _, id := range newcomers {
		if ancestor, ok := f.ancestorOf(id, now, known, current); ok {
			orphans = append(orphans, below(ancestor, id))
		} else {
			f.exclude(id)
		}
	}
	f.scanned = true
	f.recent = current
	f.anchored = map[int]bool{}
	for id := range running {
		var parent process.Inherited
		if p := now.Find(id); p != nil && p.Parent != nil {
			parent = f.inherited[p.Parent.ID()]
		}
		if own := f.inherited[id]; own.Session == parent.Session && own.Group != parent.Group {
			f.anchored[own.Group] = true
		}
	}
	return orphans
}

// below returns the target for a descendant of another target.
func below(ancestor leak.Target, id process.ID) leak.Target {
	return leak.Target{ID: id, Leak: ancestor.Leak, Depth: ancestor.Depth + 1}
}

func (f *orphanFinder) exclude(id process.ID) {
	f.outsiders[id] = true
	for _, t := range f.traits(id) {
		f.shared[t] = true
	}
}

func (f *orphanFinder) traitsOf(running map[process.ID]*target) map[trait]leak.Target {
	traits := map[trait]leak.Target{}
	for id, target := range running {
		// The target may have started its own session or group since its traits were read.
		for _, t := range append(f.traits(id), trait{Session: id.PID}, trait{Group: id.PID}) {
			traits[t] = target.Target
		}
	}
	return traits
}

func (f *orphanFinder) ancestorOf(
	id process.ID, now *process.Table, known map[process.ID]bool, current map[trait]leak.Target,
) (leak.Target, bool) {
	if ancestor, ok := f.tags[tagOf(id)]; ok && !f.outsiders[ancestor.ID] {
		return ancestor, true
	}
	for _, t := range f.traits(id) {
		ancestor, ok := current[t]
		if !ok {
			ancestor, ok = f.recent[t]
		}
		// An unrelated process that has reused a target's PID may lead a session with the same number.
		leader := now.ByPID(max(t.Session, t.Group))
		if ok && t != (trait{}) && !f.shared[t] && (leader == nil || known[leader.ID()]) {
			return ancestor, true
		}
	}
	return leak.Target{}, false
}

// hangsUpOthers reports whether stopping a target could harm outsiders. When an exit orphans a process group that
// has a stopped member, the kernel sends SIGHUP to the whole group.
func (f *orphanFinder) hangsUpOthers(id process.ID) bool {
	group := f.inherited[id].Group
	return f.anchored[group] && f.shared[trait{Group: group}]
}
