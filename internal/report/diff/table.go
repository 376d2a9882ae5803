package diff

import (
	"cmp"
	"slices"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/text"
)

// Table is a list of changes, formatted for a renderer. Only Row.Name needs escaping.
type Table struct {
	Title string
	Rows  []Row
	// More counts the changes that Rows has no room for.
	More int
}

// tables collects those that have a row, each with at most limit rows.
type tables struct {
	all   []Table
	limit int
}

func (t *tables) add(title string, list []Named, unit func(uint64) string) {
	table := Table{Title: title, More: max(len(list)-t.limit, 0)}
	for _, change := range list[:len(list)-table.More] {
		table.Rows = append(table.Rows, change.row(unit))
	}
	if len(table.Rows) > 0 {
		t.all = append(t.all, table)
	}
}

// addChanged leaves out what has stayed the same.
func (t *tables) addChanged(title string, list []Named, unit func(uint64) string) {
	t.add(title, slices.DeleteFunc(slices.Clone(list), func(n Named) bool { return n.size() == 0 && n.Only == "" }), unit)
}

// Tables returns the totals, and then each list that has a change, with at most
// limit rows. Without a baseline there is no table.
func (d *Diff) Tables(limit int) []Table {
	if d.mainPair() == nil {
		return nil
	}
	t := tables{all: []Table{{Title: "Totals", Rows: d.totalRows()}}, limit: limit}
	if len(d.pairs) > 1 {
		d.addPlaces(&t)
	}
	t.addChanged("Leaked processes", d.Leaks, formatCount)
	d.addMarks(&t)
	// A shard's roles and programs change with the tests that it happens to get.
	if len(d.pairs) > 1 {
		return t.all
	}
	// Without a browser there is one role, which would repeat the totals.
	if len(d.RoleProcesses) > 1 {
		t.addChanged("Roles at the peak", d.RolesAtPeak, text.Bytes)
		t.addChanged("Heaviest process by role", d.RolePeaks, text.Bytes)
		t.addChanged("Processes by role", d.RoleProcesses, formatCount)
	}
	t.addChanged("Processes by program", d.Programs, formatCount)
	return t.all
}

// totalRows leaves out a figure that repeats the headline or another row, and one that is zero on both sides.
func (d *Diff) totalRows() (rows []Row) {
	t := d.Totals
	add := func(name string, change Change, unit func(uint64) string, repeats ...Change) {
		row := Named{Name: name, Change: change}.row(unit)
		isRepeat := slices.ContainsFunc(repeats, func(other Change) bool {
			shown := Named{Change: other}.row(unit)
			return shown.Old == row.Old && shown.New == row.New
		})
		isZero := *cmp.Or(change.Old, new(uint64)) == 0 && *cmp.Or(change.New, new(uint64)) == 0
		if !isRepeat && !isZero {
			rows = append(rows, row)
		}
	}
	if p := d.pairs[0]; len(d.pairs) == 1 {
		// Only a row can show how far the baselines lie apart.
		var headline []Change
		if _, peak := p.peak(); (Named{Change: peak}).row(text.Bytes).Range == "" {
			headline = []Change{peak}
		}
		add("memory peak", t.PeakMemoryBytes, text.Bytes, headline...)
		if len(p.caveats()) > 0 {
			add("lower end of the peak", t.PeakMemoryLowerBytes, text.Bytes)
			add("upper end of the peak", t.PeakMemoryUpperBytes, text.Bytes)
		}
		add("shared peak", t.PeakSharedBytes, text.Bytes)
		add("private peak", t.PeakPrivateBytes, text.Bytes, append(headline, t.PeakMemoryBytes)...)
		add("RSS peak", t.PeakRSSBytes, text.Bytes, t.PeakMemoryBytes)
		add("wall time", t.Duration, formatMillis)
	} else {
		add("highest memory peak", t.PeakMemoryBytes, text.Bytes)
		add("longest wall time", t.Duration, formatMillis)
	}
	add("CPU time", t.CPU, formatMillis)
	if anyOf(d.reports(), func(r *report.Report) bool { return r.CPU.Cause != nil }) {
		add("time lost without a CPU", t.Starved, formatMillis)
	}
	add("processes", t.Processes, formatCount)
	add("leaked", t.Leaked, formatCount)
	add("died", t.Deaths, formatCount)
	add("crashed", t.Crashed, formatCount, t.Deaths)
	return rows
}

// addPlaces adds the tables that have a row for each job or shard.
func (d *Diff) addPlaces(t *tables) {
	var peaks, cpus []Named
	for _, p := range d.pairs {
		_, peak := p.peak()
		row := Named{Name: d.jobLabel(p.job), Change: peak}
		if p.Baselines == 0 {
			row.Only, row.New = "new", cmp.Or(p.Totals.PeakMemoryBytes.New, peak.New)
		}
		if row.Name == "" {
			row.Name = d.label(p)
		} else {
			row.Name += p.after.place.shardInBrackets()
		}
		if p.Baselines > 0 && p.before[0].place != p.after.place {
			row.Name += ", against " + p.before[0].place.shard.String()
		}
		peaks = append(peaks, row)
	}
	for _, j := range d.Jobs {
		row := Named{Name: j.Name, Change: j.Totals.CPU}
		if j.Baselines == 0 {
			row.Only = "new"
		}
		cpus = append(cpus, row)
	}
	slices.SortStableFunc(peaks, largestFirst)
	slices.SortStableFunc(cpus, largestFirst)
	if len(d.Jobs) == 1 {
		t.add("Memory peak by shard", peaks, text.Bytes)
		return
	}
	t.add("Memory peak by job", peaks, text.Bytes)
	t.add("CPU time by job", cpus, formatMillis)
}
