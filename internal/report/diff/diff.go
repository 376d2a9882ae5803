// Package diff compares a report with its baselines, and checks the growth against a limit.
package diff

import (
	"cmp"
	"io"
	"slices"

	"github.com/brood/brood/internal/estimate"
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/text"
)

// Schema names the format of a Diff in JSON.
const Schema = "brood.diff/v1"

// Diff is how a job changed. Its lists start with the largest change.
type Diff struct {
	Schema string `json:"schema"`
	// Baselines counts the old reports, without those that were left out.
	Baselines int `json:"baselines"`
	// Warnings say why the figures may not be comparable.
	Warnings []string      `json:"warnings"`
	Gates    []report.Gate `json:"gates"`
	Totals   Totals        `json:"totals"`
	// PeakMemoryDoubts says why a range of the peak is wide.
	PeakMemoryDoubts Doubts `json:"peak_memory_doubts"`
	// RolesAtPeak is each role's part of the private peak, and RolePeaks the
	// private peak of its heaviest process.
	RolesAtPeak   []Named `json:"roles_at_peak"`
	RolePeaks     []Named `json:"role_peaks"`
	RoleProcesses []Named `json:"role_processes"`
	// Marks has private peaks, MarksMemory peaks of memory, and MarksGrowth what each grew.
	Marks       []Named `json:"marks"`
	MarksMemory []Named `json:"marks_memory"`
	MarksGrowth []Named `json:"marks_growth"`
	// NoisyMarks names those that --max-mark-growth left out, because their baselines differ too much.
	NoisyMarks []string `json:"noisy_marks"`
	// Programs and Leaks count processes.
	Programs []Named `json:"programs"`
	Leaks    []Named `json:"leaks"`

	before []*report.Report
	after  *report.Report
	// names has what to call each of the baselines, and then the new report.
	names []string
	// oldPeak and newPeak are nil for a side that measured nothing.
	oldPeak, newPeak *estimate.Range
	// markKinds has the kind of each mark, by name, from the newest report in which it is known.
	markKinds map[string]string
}

// Totals compares the reports' totals.
type Totals struct {
	PeakMemoryBytes       Change `json:"peak_memory_bytes"`
	PeakMemoryLowerBytes  Change `json:"peak_memory_lower_bytes"`
	PeakMemoryUpperBytes  Change `json:"peak_memory_upper_bytes"`
	PeakSharedBytes       Change `json:"peak_shared_bytes"`
	PeakPrivateBytes      Change `json:"peak_private_bytes"`
	PeakPrivateUpperBytes Change `json:"peak_private_upper_bytes"`
	PeakRSSBytes          Change `json:"peak_rss_bytes"`
	Processes             Change `json:"processes"`
	Leaked                Change `json:"leaked"`
	Crashed               Change `json:"crashed"`
	Deaths                Change `json:"deaths"`
}

// Named is the change in one role, mark or program.
type Named struct {
	Name string `json:"name"`
	// Only is "old" or "new" for a name that only that side has.
	Only string `json:"only,omitempty"`
	Change
}

// Compare takes one or more baselines, and then the new report. They must come
// from report.Read, which bounds figures.
func Compare(reports ...*report.Report) *Diff {
	d := &Diff{
		Schema: Schema, Warnings: []string{}, Gates: []report.Gate{}, NoisyMarks: []string{}, after: reports[len(reports)-1],
	}
	d.chooseBaselines(reports[:len(reports)-1])
	reports = d.reports()
	last := d.Baselines
	d.markKinds = map[string]string{}
	for _, r := range reports {
		for _, m := range r.Marks {
			d.markKinds[m.Name] = cmp.Or(m.Kind, d.markKinds[m.Name])
		}
	}
	total := func(figure func(t *report.Totals) *uint64) Change {
		return d.change(func(r *report.Report) *uint64 { return figure(&r.Totals) })
	}
	d.Totals = Totals{
		PeakMemoryBytes:       total(func(t *report.Totals) *uint64 { return t.PeakMemoryBytes }),
		PeakSharedBytes:       total(func(t *report.Totals) *uint64 { return t.PeakSharedBytes }),
		PeakPrivateBytes:      total(func(t *report.Totals) *uint64 { return t.PeakPrivateBytes }),
		PeakPrivateUpperBytes: total(func(t *report.Totals) *uint64 { return t.PeakPrivateUpperBytes }),
		PeakRSSBytes:          total(func(t *report.Totals) *uint64 { return t.PeakRSSBytes }),
		Processes:             total(func(t *report.Totals) *uint64 { return count(t.Processes) }),
		Leaked:                total(func(t *report.Totals) *uint64 { return count(t.Leaked) }),
		Crashed:               total(func(t *report.Totals) *uint64 { return count(t.Crashed) }),
		Deaths: total(func(t *report.Totals) *uint64 {
			if t.Deaths == nil {
				return nil
			}
			return count(*t.Deaths)
		}),
	}
	d.compareRanges()
	var sides [lists][]figures
	for _, r := range reports {
		for list, figures := range tally(r) {
			sides[list] = append(sides[list], figures)
		}
	}
	for list, changes := range [lists]*[]Named{
		rolesAtPeak: &d.RolesAtPeak, rolePeaks: &d.RolePeaks, roleProcesses: &d.RoleProcesses,
		marks: &d.Marks, marksMemory: &d.MarksMemory, marksGrowth: &d.MarksGrowth, programs: &d.Programs, leaks: &d.Leaks,
	} {
		*changes = pair(sides[list][:last], sides[list][last])
	}
	d.Warnings = append(d.Warnings,
		slices.Concat(d.evidenceWarnings(), d.methodWarnings(), d.markWarnings(sides[marks][:last]))...)
	return d
}

// change compares one figure of the reports.
func (d *Diff) change(figure func(*report.Report) *uint64) Change {
	olds := make([]*uint64, len(d.before))
	for i, r := range d.before {
		olds[i] = figure(r)
	}
	return newChange(olds, figure(d.after))
}

// noun returns what to call these marks.
func (d *Diff) noun(marks ...Named) report.Noun {
	kinds := make([]string, len(marks))
	for i, m := range marks {
		kinds[i] = d.markKinds[m.Name]
	}
	return report.NounFor(kinds...)
}

// WriteJSON writes a diff as indented JSON.
func WriteJSON(w io.Writer, d *Diff) error { return text.WriteJSON(w, d) }

func count(n int) *uint64 { return new(uint64(n)) }

// pair matches the figures of the old reports and of the new one by name.
func pair(old []figures, now figures) []Named {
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
	slices.SortFunc(list, func(a, b Named) int {
		return cmp.Or(cmp.Compare(b.size(), a.size()), cmp.Compare(a.Name, b.Name))
	})
	return list
}
