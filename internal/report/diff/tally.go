package diff

import (
	"cmp"
	"path"
	"slices"

	"github.com/brood/brood/internal/report"
)

// figures is one report's side of a list of changes.
type figures struct {
	byName map[string]*uint64
	// absentIsZero holds for counts and sums, and not for peaks.
	absentIsZero bool
	// unknown means that the report may have missed every name, so an absent name proves nothing.
	unknown bool
}

func (f figures) get(name string) *uint64 {
	figure, present := f.byName[name]
	if !present && f.absentIsZero && !f.unknown {
		return new(uint64)
	}
	return figure
}

// add cannot overflow: report.Read bounds both the counts and their number.
func (f figures) add(name string, n uint64) {
	if f.byName[name] == nil {
		f.byName[name] = new(uint64)
	}
	*f.byName[name] += n
}

// raise keeps the highest peak of a name.
func (f figures) raise(name string, peak *uint64) {
	if highest, present := f.byName[name]; !present || report.HeavierFirst(peak, highest) < 0 {
		f.byName[name] = peak
	}
}

// The lists that each new report has for itself.
const (
	rolesAtPeak = iota
	rolePeaks
	roleProcesses
	programs
	leaks
	lists
)

// tally returns one report's side of every list.
func tally(r *report.Report) (t [lists]figures) {
	for list := range t {
		t[list].byName = map[string]*uint64{}
	}
	for _, list := range []int{rolesAtPeak, roleProcesses, programs, leaks} {
		t[list].absentIsZero = true
	}
	atPeak := r.RolesAtPeak()
	t[rolesAtPeak].unknown = atPeak == nil
	for role, size := range atPeak {
		t[rolesAtPeak].add(role, size)
	}
	for i := range r.Processes {
		p := &r.Processes[i]
		role := cmp.Or(string(p.Role), "other")
		t[rolePeaks].raise(role, p.PeakPrivateBytes)
		t[roleProcesses].add(role, 1)
		t[programs].add(program(p.Executable, p.Name), 1)
		if p.Leaked {
			// Unlike its label, this name does not depend on which tools brood recognises.
			t[leaks].add(report.LabelFor(p.Role, p.Names()), 1)
		}
	}
	for _, folded := range r.Folded {
		t[programs].add(program(folded.Executable, ""), uint64(folded.Processes))
	}
	return t
}

// program names a process by its executable, without the directory, which often holds a version or a run's number.
func program(executable, name string) string {
	if executable == "" {
		return cmp.Or(name, "unknown")
	}
	return path.Base(executable)
}

// matchNames matches the figures of the old reports and of the new one by name.
func matchNames(old []figures, now figures) []Named {
	inOld := map[string]bool{}
	oldIsUnknown := true
	for _, f := range old {
		oldIsUnknown = oldIsUnknown && f.unknown
		for name := range f.byName {
			inOld[name] = true
		}
	}
	list := []Named{}
	add := func(name, only string) {
		olds := make([]*uint64, len(old))
		for i, f := range old {
			olds[i] = f.get(name)
		}
		list = append(list, Named{Name: name, Only: only, Change: newChange(olds, now.get(name))})
	}
	for name := range inOld {
		if _, both := now.byName[name]; both || now.unknown {
			add(name, "")
		} else {
			add(name, "old")
		}
	}
	for name := range now.byName {
		if !inOld[name] && oldIsUnknown {
			add(name, "")
		} else if !inOld[name] {
			add(name, "new")
		}
	}
	slices.SortFunc(list, largestFirst)
	return list
}
