package reap

import (
	"github.com/brood/brood/internal/leak"
	"github.com/brood/brood/internal/linux/process"
)

// orphanFinder recognises a child that was born and orphaned between two looks, by
// what it can only have inherited: a target's tag, or a session, a process
// group or a memory layout that targets alone have had.
type orphanFinder struct {
	tags     lockLimitTags
	heritage map[process.ID]process.Heritage
	// outsiders are the processes that were seen and are no targets, or are spared.
	outsiders map[process.ID]bool
	// shared holds the traits that an outsider has had.
	shared map[trait]bool
	// recent holds the traits of the last look's targets.
	recent map[trait]leak.Target
	// anchored holds the process groups in which a target has a parent in another
	// group of the same session. Ending that target may orphan the group.
	anchored map[int]bool
	looked   bool
}

// trait has one of the parts of a Heritage.
type trait process.Heritage

func newOrphanFinder() orphanFinder {
	return orphanFinder{heritage: map[process.ID]process.Heritage{}, outsiders: map[process.ID]bool{}, shared: map[trait]bool{}}
}

func (d *orphanFinder) traits(id process.ID) []trait {
	h, ok := d.heritage[id]
	if !ok {
		h, _ = process.Read(id, process.Dir.Heritage) // An unknown heritage matches nothing.
		d.heritage[id] = h
	}
	return []trait{{Session: h.Session}, {Group: h.Group}, {Stack: h.Stack, Code: h.Code}}
}

// orphans returns the newcomers that descend from targets. All others become outsiders.
func (d *orphanFinder) orphans(now *process.Table, running map[process.ID]*target, known map[process.ID]bool) (orphans []leak.Target) {
	var newcomers []process.ID
	for _, p := range now.All {
		switch id := p.ID(); {
		case d.outsiders[id] || !known[id] && !d.looked:
			d.exclude(id)
		case !known[id]:
			newcomers = append(newcomers, id)
		}
	}
	current := d.traitsOf(running)
	for _, id := range newcomers {
		if ancestor, ok := d.ancestorOf(id, now, known, current); ok {
			orphans = append(orphans, below(ancestor, id))
		} else {
			d.exclude(id)
		}
	}
	d.looked, d.recent, d.anchored = true, current, map[int]bool{}
	for id := range running {
		var parent process.Heritage
		if p := now.Find(id); p != nil && p.Parent != nil {
			parent = d.heritage[p.Parent.ID()]
		}
		if own := d.heritage[id]; own.Session == parent.Session && own.Group != parent.Group {
			d.anchored[own.Group] = true
		}
	}
	return orphans
}

// below makes a target of a descendant of another.
func below(ancestor leak.Target, id process.ID) leak.Target {
	return leak.Target{ID: id, Leak: ancestor.Leak, Depth: ancestor.Depth + 1}
}

func (d *orphanFinder) exclude(id process.ID) {
	d.outsiders[id] = true
	for _, t := range d.traits(id) {
		d.shared[t] = true
	}
}

func (d *orphanFinder) traitsOf(running map[process.ID]*target) map[trait]leak.Target {
	traits := map[trait]leak.Target{}
	for id, target := range running {
		// It may have begun a session or a group since its heritage was read.
		for _, t := range append(d.traits(id), trait{Session: id.PID}, trait{Group: id.PID}) {
			traits[t] = target.Target
		}
	}
	return traits
}

func (d *orphanFinder) ancestorOf(id process.ID, now *process.Table, known map[process.ID]bool, current map[trait]leak.Target) (leak.Target, bool) {
	if ancestor, ok := d.tags[tagOf(id)]; ok && !d.outsiders[ancestor.ID] {
		return ancestor, true
	}
	for _, t := range d.traits(id) {
		ancestor, ok := current[t]
		if !ok {
			ancestor, ok = d.recent[t]
		}
		// A stranger that got a target's PID may lead a session of the same number.
		leader := now.ByPID(max(t.Session, t.Group))
		if ok && t != (trait{}) && !d.shared[t] && (leader == nil || known[leader.ID()]) {
			return ancestor, true
		}
	}
	return leak.Target{}, false
}

// hangsUpOthers reports whether it is unsafe to stop a target. When an exit cuts
// a group with a stopped member off from its session, the kernel sends SIGHUP
// to all of the group, outsiders too.
func (d *orphanFinder) hangsUpOthers(id process.ID) bool {
	group := d.heritage[id].Group
	return d.anchored[group] && d.shared[trait{Group: group}]
}
