// Package diff compares two reports, and checks the growth against a limit.
package diff

import (
	"cmp"
	"io"
	"slices"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/text"
)

// Schema names the format of a Diff in JSON.
const Schema = "brood.diff/v1"

// Diff is how a job changed. Its lists start with the largest change.
type Diff struct {
	Schema string `json:"schema"`
	// Warnings say why the figures may not be comparable.
	Warnings []string      `json:"warnings"`
	Gates    []report.Gate `json:"gates"`
	Totals   Totals        `json:"totals"`
	// RolesAtPeak is each role's part of the private peak, and RolePeaks the
	// private peak of its heaviest process.
	RolesAtPeak   []Named `json:"roles_at_peak"`
	RolePeaks     []Named `json:"role_peaks"`
	RoleProcesses []Named `json:"role_processes"`
	// Marks has private peaks, and MarksMemory peaks of memory.
	Marks       []Named `json:"marks"`
	MarksMemory []Named `json:"marks_memory"`
	// Programs and Leaks count processes.
	Programs []Named `json:"programs"`
	Leaks    []Named `json:"leaks"`

	before, after *report.Report
}

// Totals compares the reports' totals.
type Totals struct {
	PeakMemoryBytes       Change `json:"peak_memory_bytes"`
	PeakSharedBytes       Change `json:"peak_shared_bytes"`
	PeakPrivateBytes      Change `json:"peak_private_bytes"`
	PeakPrivateUpperBytes Change `json:"peak_private_upper_bytes"`
	PeakRSSBytes          Change `json:"peak_rss_bytes"`
	Processes             Change `json:"processes"`
	Leaked                Change `json:"leaked"`
	Crashed               Change `json:"crashed"`
}

// Change is one figure in both reports. Delta and Percent are nil unless both
// sides are known, and Percent is also nil for growth from zero.
type Change struct {
	Old     *uint64  `json:"old"`
	New     *uint64  `json:"new"`
	Delta   *int64   `json:"delta"`
	Percent *float64 `json:"percent"`
}

// Named is the change in one role, mark or program.
type Named struct {
	Name string `json:"name"`
	// Only is "old" or "new" for a name that one report lacks.
	Only string `json:"only,omitempty"`
	Change
}

// Compare takes two reports that came from report.Read, which bounds figures.
func Compare(before, after *report.Report) *Diff {
	a, b := before.Totals, after.Totals
	old, now := tally(before), tally(after)
	return &Diff{
		Schema:   Schema,
		Warnings: append(evidenceWarnings(before, after), methodWarnings(before, after)...),
		Gates:    []report.Gate{},
		Totals: Totals{
			PeakMemoryBytes:       change(a.PeakMemoryBytes, b.PeakMemoryBytes),
			PeakSharedBytes:       change(a.PeakSharedBytes, b.PeakSharedBytes),
			PeakPrivateBytes:      change(a.PeakPrivateBytes, b.PeakPrivateBytes),
			PeakPrivateUpperBytes: change(a.PeakPrivateUpperBytes, b.PeakPrivateUpperBytes),
			PeakRSSBytes:          change(a.PeakRSSBytes, b.PeakRSSBytes),
			Processes:             change(count(a.Processes), count(b.Processes)),
			Leaked:                change(count(a.Leaked), count(b.Leaked)),
			Crashed:               change(count(a.Crashed), count(b.Crashed)),
		},
		RolesAtPeak:   pair(old.rolesAtPeak, now.rolesAtPeak),
		RolePeaks:     pair(old.rolePeaks, now.rolePeaks),
		RoleProcesses: pair(old.roleProcesses, now.roleProcesses),
		Marks:         pair(old.marks, now.marks),
		MarksMemory:   pair(old.marksMemory, now.marksMemory),
		Programs:      pair(old.programs, now.programs),
		Leaks:         pair(old.leaks, now.leaks),
		before:        before,
		after:         after,
	}
}

// WriteJSON writes a diff as indented JSON.
func WriteJSON(w io.Writer, d *Diff) error {
	encoder := text.NewJSONEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(d)
}

func count(n int) *uint64 { return new(uint64(n)) }

func change(old, now *uint64) Change {
	c := Change{Old: old, New: now}
	if old != nil && now != nil {
		c.Delta = new(int64(*now) - int64(*old))
		if *old > 0 {
			c.Percent = new(100 * float64(*c.Delta) / float64(*old))
		}
	}
	return c
}

func pair(old, now figures) []Named {
	list := []Named{}
	add := func(name, only string) {
		list = append(list, Named{name, only, change(old.get(name), now.get(name))})
	}
	for name := range old.byName {
		if _, both := now.byName[name]; both || now.unknown {
			add(name, "")
		} else {
			add(name, "old")
		}
	}
	for name := range now.byName {
		if _, both := old.byName[name]; !both && old.unknown {
			add(name, "")
		} else if !both {
			add(name, "new")
		}
	}
	slices.SortFunc(list, func(a, b Named) int { return cmp.Or(cmp.Compare(b.size(), a.size()), cmp.Compare(a.Name, b.Name)) })
	return list
}

// size is how large a change is. With one side unknown, it is the other side.
func (c Change) size() uint64 {
	if c.Delta != nil {
		return uint64(max(*c.Delta, -*c.Delta))
	}
	return *cmp.Or(c.Old, c.New, new(uint64))
}
