package page

import (
	"math"
	"slices"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/text"
	"github.com/brood/brood/internal/view/digest"
)

// markTable has the figures of all marks by column, which is the smallest form for 300,000 of them. A column begins
// with a row for each mark. Further rows have the spans whose figures are not their mark's own.
type markTable struct {
	Names []string `json:"names"`
	// Kind has an index into Kinds for each mark, and Flags a bit for each of Filters.
	Kind    numbers   `json:"kind"`
	Kinds   []kind    `json:"kinds"`
	Flags   numbers   `json:"flags"`
	Filters []filter  `json:"filters"`
	Columns []*column `json:"columns"`
	// SortBy is the key of the column that ranks the marks at first. It is empty if no figure does.
	SortBy string `json:"sortBy"`

	noun report.Noun
	// firstSpanRow has the row of each mark's first span. The others follow it.
	firstSpanRow []int
}

type kind struct {
	// Noun is "test", "step" and so on.
	Noun string `json:"noun"`
	// Tag follows the names of this kind, to tell them from the tests.
	Tag          string `json:"tag"`
	IsTest       bool   `json:"isTest"`
	IsTestOrStep bool   `json:"isTestOrStep"`
}

// filter picks out the marks that deserve a look.
type filter struct {
	Name    string `json:"name"`
	Count   int    `json:"count"`
	matches func(*report.Mark) bool
}

func newFilters() []filter {
	return []filter{
		{Name: "failed", matches: func(m *report.Mark) bool { return hasFailed(m.Outcome()) }},
		{Name: "retried", matches: func(m *report.Mark) bool { return m.Retries != nil && *m.Retries > 0 }},
		{Name: "starved", matches: digest.WasStarved},
		{Name: "leaked", matches: func(m *report.Mark) bool { return m.Leaked > 0 }},
	}
}

func hasFailed(outcome *string) bool { return outcome != nil && *outcome == report.TestFailed }

func newMarkTable(r *report.Report) *markTable {
	t := &markTable{Names: make([]string, len(r.Marks)), Filters: newFilters(), Columns: newColumns()}
	t.addKinds(r.Marks)
	for i := range r.Marks {
		m := &r.Marks[i]
		t.Names[i] = text.Safe(m.Name)
		t.addRow(m)
		flags := 0
		for bit := range t.Filters {
			if t.Filters[bit].matches(m) {
				flags |= 1 << bit
				t.Filters[bit].Count++
			}
		}
		t.Flags = append(t.Flags, float64(flags))
	}
	t.addSpans(r.Marks)
	for _, c := range t.Columns {
		if c.IsKnown = slices.ContainsFunc(c.Values, isKnown); !c.IsKnown {
			c.Values = nil
		}
	}
	for _, key := range []string{"peak", "grew", "duration"} {
		if t.column(key).IsKnown {
			t.SortBy = key
		}
	}
	return t
}

func (t *markTable) column(key string) *column {
	return t.Columns[slices.IndexFunc(t.Columns, func(c *column) bool { return c.Key == key })]
}

func (t *markTable) addRow(m *report.Mark) {
	for _, c := range t.Columns {
		c.Values = append(c.Values, c.of(m))
	}
}

func (t *markTable) addKinds(marks []report.Mark) {
	known := []string{"", report.TestMark, report.StepMark, report.FileMark, report.LoadMark, report.FixtureMark}
	var present []string
	for i := range marks {
		n := max(slices.Index(known, marks[i].Kind), 0)
		t.Kind = append(t.Kind, float64(n))
		if !slices.Contains(present, known[n]) {
			present = append(present, known[n])
		}
	}
	t.noun = report.NounFor(present...)
	for _, name := range known {
		k := kind{Noun: report.NounFor(name).One, IsTest: name == report.TestMark}
		k.IsTestOrStep = (&report.Mark{Kind: name}).IsTestOrStep()
		if len(present) > 1 && !k.IsTest && name != "" {
			k.Tag = k.Noun
		}
		t.Kinds = append(t.Kinds, k)
	}
}

func (t *markTable) addSpans(marks []report.Mark) {
	next := len(marks)
	for i := range marks {
		m := &marks[i]
		// A mark may have more spans than the report lists. Its duration then differs from that of its only span.
		if len(m.Spans) == 1 && !(math.Abs(number(m.Duration)-number(m.Spans[0].Duration)) > 1) {
			t.firstSpanRow = append(t.firstSpanRow, i)
			continue
		}
		t.firstSpanRow = append(t.firstSpanRow, next)
		next += len(m.Spans)
		for n, s := range m.Spans {
			t.addRow(&report.Mark{
				Duration: s.Duration, Timing: s.Timing, Growth: s.Growth, Spans: m.Spans[n : n+1],
				MemoryPeak: report.MemoryPeak{PeakMemoryBytes: s.PeakMemoryBytes},
			})
		}
	}
}
