package main

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/brood/brood/internal/linux/host"
	"github.com/brood/brood/internal/text"
)

type (
	row   [5]string
	table []row
)

// add appends a heading, and a row for each figure. Figures are matched by label, and one
// may be missing from some rounds. If there are no rounds, the benchmark failed.
func (t *table) add(b benchmark, rounds [][]figure) {
	heading := fmt.Sprintf("**%s** (`%s`, %s)", b.title, b.name, text.Count(b.rounds, "round", "rounds"))
	if len(rounds) == 0 {
		*t = append(*t, row{heading, "", "", "", "**failed**"})
		return
	}
	*t = append(*t, row{heading})
	var first []figure
	values := map[string][]float64{}
	for _, f := range slices.Concat(rounds...) {
		if values[f.Label] == nil {
			first = append(first, f)
		}
		values[f.Label] = append(values[f.Label], f.Value)
	}
	for _, f := range first {
		*t = append(*t, summarise(f, values[f.Label]))
	}
}

func summarise(f figure, values []float64) row {
	var spread, goal, result string
	if len(values) > 1 {
		spread = figure{}.format(slices.Min(values)) + " to " + figure{}.format(slices.Max(values))
	}
	if f.Target != nil {
		goal = f.Target.Text
		result = "**missed**"
		if f.Target.met(values) {
			result = "met"
		}
	}
	return row{f.Label, f.format(median(values)), spread, goal, result}
}

// String returns Markdown whose columns also line up in a terminal.
func (t table) String() string {
	rows := append(table{{"Measure", "Median", "Range", "Target", "Result"}, {"---", "---", "---", "---", "---"}}, t...)
	var widths [len(row{})]int
	for _, r := range rows {
		for i, cell := range r {
			widths[i] = max(widths[i], utf8.RuneCountInString(cell))
		}
	}
	var lines []string
	for _, r := range rows {
		for i, cell := range r {
			r[i] = fmt.Sprintf("%-*s", widths[i], cell)
		}
		lines = append(lines, "| "+strings.Join(r[:], " | ")+" |")
	}
	return strings.Join(lines, "\n")
}

func describeMachine() string {
	info := host.Describe()
	release, _, _ := strings.Cut(info.Kernel, "-")
	return fmt.Sprintf("Linux %s, %s, %s, %s.",
		release, info.Arch, text.Count(info.CPUs, "CPU", "CPUs"), runtime.Version())
}
