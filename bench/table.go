package main

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/sys/unix"

	"github.com/brood/brood/internal/text"
)

type (
	row   [5]string
	table []row
)

// add appends a heading and a row for each figure. Every round has the same
// figures in the same order. No rounds mean that the benchmark failed.
func (t *table) add(b benchmark, rounds [][]figure) {
	heading := fmt.Sprintf("**%s** (`%s`, %s)", b.title, b.name, text.Count(b.rounds, "round", "rounds"))
	if len(rounds) == 0 {
		*t = append(*t, row{heading, "", "", "", "**failed**"})
		return
	}
	*t = append(*t, row{heading})
	for i, f := range rounds[0] {
		var values []float64
		for _, round := range rounds {
			values = append(values, round[i].Value)
		}
		*t = append(*t, summarise(f, values))
	}
}

func summarise(f figure, values []float64) row {
	var spread, goal, result string
	if len(values) > 1 {
		spread = figure{}.format(slices.Min(values)) + " to " + figure{}.format(slices.Max(values))
	}
	if f.Target != nil {
		goal, result = f.Target.Text, "**missed**"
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
	var name unix.Utsname
	_ = unix.Uname(&name) // fails only on a bad pointer
	release, _, _ := strings.Cut(unix.ByteSliceToString(name.Release[:]), "-")
	return fmt.Sprintf("Linux %s, %s, %s, %s.",
		release, runtime.GOARCH, text.Count(runtime.NumCPU(), "CPU", "CPUs"), runtime.Version())
}
