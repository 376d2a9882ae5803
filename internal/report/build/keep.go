package build

import (
	"slices"

	"github.com/brood/brood/internal/agentapi"
	"github.com/brood/brood/internal/classify/program"
	"github.com/brood/brood/internal/report"
)

// ApplyKeep removes the kept survivors from a report's leaks. It is for a stored report that was made without the
// names that are now given to --keep.
func ApplyKeep(r *report.Report, survivors []agentapi.Survivor) {
	marks := map[string][]string{}
	for _, s := range survivors {
		if s.Kept {
			marks[s.ID] = s.Marks
		}
	}
	isKept := func(id string) bool {
		_, kept := marks[id]
		return kept
	}
	keptByMark := map[string]int{}
	for i := range r.Processes {
		p := &r.Processes[i]
		if !p.Leaked || !isKept(p.ID) {
			continue
		}
		p.Leaked, p.Kept = false, true
		r.Totals.Leaked--
		for _, name := range marks[p.ID] {
			keptByMark[name]++
		}
	}
	for i := range r.Marks {
		m := &r.Marks[i]
		m.Leaked = max(min(m.Leaked-keptByMark[m.Name], r.Totals.Leaked), 0)
	}
	for i := range r.Leaks {
		if l := &r.Leaks[i]; slices.ContainsFunc(l.Members, isKept) {
			l.Members = slices.DeleteFunc(l.Members, isKept)
			l.RSSBytes, l.PrivateBytes, l.SharedBytes = nil, nil, nil
		}
	}
	r.Leaks = slices.DeleteFunc(r.Leaks, func(l report.Leak) bool { return len(l.Members) == 0 })
	leaking := map[string]bool{}
	for i := range r.Processes {
		if p := &r.Processes[i]; p.Leaked {
			leaking[p.Container] = true
		}
	}
	for i := range r.Containers {
		if c := &r.Containers[i]; c.Leaked && !leaking[c.ID] {
			c.Leaked, c.Kept = false, true
		}
	}
}

// WarnAboutUnmatchedKeep warns about each of the --keep names that matches nothing in the report. A typo would
// otherwise silently terminate the daemon that the name was meant to protect.
func WarnAboutUnmatchedKeep(r *report.Report, names []string) {
	for _, name := range names {
		isListed := slices.ContainsFunc(r.Processes, func(p report.Process) bool { return p.IsNamedBy(name) })
		isFolded := slices.ContainsFunc(r.Folded, func(f report.Folded) bool {
			return (&program.Names{Executable: f.Executable}).Matches(name)
		})
		isContainer := slices.ContainsFunc(r.Containers, func(c report.Container) bool { return c.IsNamedBy(name) })
		if !isListed && !isFolded && !isContainer {
			warnAboutKeep(r, name)
		}
	}
}

func warnAboutKeep(r *report.Report, name string) { warn(r, "%s", unmatchedKeep(name)) }

func unmatchedKeep(name string) string {
	return "--keep " + name + " matched no process of the job, and so kept nothing; " +
		"give a program's or a script's whole name"
}
