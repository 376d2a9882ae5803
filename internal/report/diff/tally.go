package diff

import (
	"cmp"
	"path"

	"github.com/brood/brood/internal/report"
)

// figures is one report's side of a list of changes.
type figures struct {
	byName map[string]*uint64
	// absentIsZero holds for counts and sums, and not for peaks.
	absentIsZero bool
	// unknown says that the report cannot tell which names there are.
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

func (f figures) raise(name string, peak *uint64) {
	if highest, present := f.byName[name]; !present || report.HeavierFirst(peak, highest) < 0 {
		f.byName[name] = peak
	}
}

type tallies struct {
	rolesAtPeak, rolePeaks, roleProcesses, marks, marksMemory, programs, leaks figures
}

func tally(r *report.Report) tallies {
	peaks := func() figures { return figures{byName: map[string]*uint64{}} }
	sums := func() figures { return figures{byName: map[string]*uint64{}, absentIsZero: true} }
	t := tallies{sums(), peaks(), sums(), peaks(), peaks(), sums(), sums()}

	atPeak := r.RolesAtPeak()
	t.rolesAtPeak.unknown = atPeak == nil
	for role, size := range atPeak {
		t.rolesAtPeak.add(role, size)
	}
	t.marks.unknown = r.Source == "procfs"
	t.marksMemory.unknown = t.marks.unknown
	for _, mark := range r.Marks {
		t.marksMemory.raise(mark.Name, mark.PeakMemoryBytes)
		t.marks.raise(mark.Name, mark.PeakPrivateBytes)
	}
	for i := range r.Processes {
		p := &r.Processes[i]
		role := cmp.Or(string(p.Role), "other")
		t.rolePeaks.raise(role, p.PeakPrivateBytes)
		t.roleProcesses.add(role, 1)
		t.programs.add(program(p.Executable, p.Name), 1)
		if p.Leaked {
			t.leaks.add(p.Title(), 1)
		}
	}
	for _, folded := range r.Folded {
		t.programs.add(program(folded.Executable, ""), uint64(folded.Processes))
	}
	return t
}

// program leaves out the directory, which often holds a version or a run's number.
func program(executable, name string) string {
	if executable == "" {
		return cmp.Or(name, "unknown")
	}
	return path.Base(executable)
}
