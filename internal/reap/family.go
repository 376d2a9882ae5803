package reap

import (
	"github.com/brood/brood/internal/leak"
	procdir "github.com/brood/brood/internal/proc"
	"github.com/brood/brood/procfs"
)

// family recognises a child that was born and orphaned between two looks, by
// what it can only have inherited: a victim's brand, or a session, a process
// group or a memory layout that victims alone have had.
type family struct {
	fs       procfs.FS
	brands   brands
	heritage map[leak.ID]procdir.Heritage
	// outsiders are the processes that were seen and not condemned, or spared.
	outsiders map[leak.ID]bool
	// shared holds the traits that an outsider has had.
	shared map[trait]bool
	// recent holds the traits of the last look's victims.
	recent map[trait]Target
	// anchored holds the groups that a victim ties to their session.
	anchored map[int]bool
	looked   bool
}

// trait has one of the parts of a Heritage.
type trait procdir.Heritage

func newFamily(fs procfs.FS) family {
	return family{
		fs: fs, brands: brands{fs: fs},
		heritage: map[leak.ID]procdir.Heritage{}, outsiders: map[leak.ID]bool{}, shared: map[trait]bool{},
	}
}

func (f *family) traits(id leak.ID) []trait {
	h, ok := f.heritage[id]
	if !ok {
		if dir, err := f.fs.Open(id.Member()); err == nil {
			h, _ = procdir.Dir{Process: dir}.Heritage() // an unknown heritage matches nothing
			dir.Close()
		}
		f.heritage[id] = h
	}
	return []trait{{Session: h.Session}, {Group: h.Group}, {Stack: h.Stack, Code: h.Code}}
}

// orphans returns the newcomers that descend from victims. All others become outsiders.
func (f *family) orphans(now map[int]procfs.Stat, alive map[leak.ID]*victim, known map[leak.ID]bool) []Target {
	var newcomers []procfs.Stat
	for _, stat := range now {
		switch id := idOf(stat); {
		case f.outsiders[id] || !known[id] && !f.looked:
			f.exclude(id)
		case !known[id]:
			newcomers = append(newcomers, stat)
		}
	}
	current := f.traitsOf(alive)
	var orphans []Target
	for _, stat := range newcomers {
		if kin, ok := f.kinOf(stat, now, known, current); ok {
			orphans = append(orphans, Target{idOf(stat), kin.Tree, kin.Depth + 1})
		} else {
			f.exclude(idOf(stat))
		}
	}
	f.looked, f.recent, f.anchored = true, current, map[int]bool{}
	for id := range alive {
		own, parent := f.heritage[id], f.heritage[idOf(now[now[id.PID].PPID])]
		if own.Session == parent.Session && own.Group != parent.Group {
			f.anchored[own.Group] = true
		}
	}
	return orphans
}

func (f *family) exclude(id leak.ID) {
	f.outsiders[id] = true
	for _, t := range f.traits(id) {
		f.shared[t] = true
	}
}

func (f *family) traitsOf(alive map[leak.ID]*victim) map[trait]Target {
	traits := map[trait]Target{}
	for id, v := range alive {
		// It may have begun a session or a group since its heritage was read.
		for _, t := range append(f.traits(id), trait{Session: id.PID}, trait{Group: id.PID}) {
			traits[t] = v.Target
		}
	}
	return traits
}

func (f *family) kinOf(stat procfs.Stat, now map[int]procfs.Stat, known map[leak.ID]bool, current map[trait]Target) (Target, bool) {
	if kin, ok := f.brands.bearers[f.brands.of(idOf(stat))]; ok && !f.outsiders[kin.ID] {
		return kin, true
	}
	for _, t := range f.traits(idOf(stat)) {
		kin, ok := current[t]
		if !ok {
			kin, ok = f.recent[t]
		}
		// A stranger that got a victim's PID may lead a session of the same number.
		leader, isLed := now[max(t.Session, t.Group)]
		if ok && t != (trait{}) && !f.shared[t] && (!isLed || known[idOf(leader)]) {
			return kin, true
		}
	}
	return Target{}, false
}

// hangsUpOthers reports whether it is unsafe to stop a victim. When an exit cuts
// a group with a stopped member off from its session, the kernel sends SIGHUP
// to all of the group, outsiders too.
func (f *family) hangsUpOthers(id leak.ID) bool {
	group := f.heritage[id].Group
	return f.anchored[group] && f.shared[trait{Group: group}]
}
