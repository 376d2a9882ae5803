package page

import (
	"cmp"
	"strings"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/text"
)

// rowMaker encodes processes for the scripts, with what the report's deaths and leaks say of each.
type rowMaker struct {
	words    dictionary
	duration report.Millis
	// died and ended are by ID. ended has the leaks that brood has ended.
	died, ended map[string]bool
}

func newRowMaker(r *report.Report) *rowMaker {
	m := &rowMaker{duration: r.Job.Duration, died: map[string]bool{}, ended: map[string]bool{}}
	m.words = dictionary{numbers: map[string]int{}, words: []string{}}
	for _, death := range r.Deaths {
		m.died[death.Process] = true
	}
	for _, leak := range r.Leaks {
		for _, member := range leak.Members {
			m.ended[member] = leak.Outcome == report.Ended
		}
	}
	return m
}

// row is a process in the order of fields that processes.js reads.
func (m *rowMaker) row(p *report.Process, position, parent int) []any {
	words := &m.words
	var state []string
	if p.Leaked {
		state = append(state, "leaked")
	}
	if p.Crashed {
		state = append(state, "crashed")
	} else if m.died[p.ID] {
		state = append(state, "died")
	}
	if p.Kept {
		state = append(state, "kept")
	}
	if p.Adopted {
		state = append(state, "adopted")
	}
	fate := "running"
	last := new(report.Memory)
	if p.Now != nil {
		last = &p.Now.Memory
	}
	var end *report.Millis
	until := &m.duration
	if p.Exit != nil {
		fate = p.Exit.How()
		last = &p.Exit.Memory
		end = p.Exit.At
		until = cmp.Or(p.Exit.At, p.Exit.NoticedAt)
	}
	if m.ended[p.ID] {
		fate = "ended by brood"
	}
	return []any{
		position, parent, p.PID, words.add(p.Title()), words.add(string(p.Role)), words.add(command(p.Program)),
		words.add(p.Mark), words.add(*cmp.Or(p.PeakMark, new(string))), words.add(strings.Join(state, " ")), words.add(fate),
		p.Started, end, until, p.CPU, p.CPUWait, p.Starved, words.add(string(paceOf(p.Timing))),
		p.PeakPrivateBytes, p.PeakRSSBytes, last.PrivateBytes, last.RSSBytes,
	}
}

func command(p *report.Program) string {
	switch {
	case p == nil:
		return ""
	case len(p.Argv) > 0:
		return strings.Join(p.Argv, " ")
	case p.Script != "":
		return p.Executable + " " + p.Script
	}
	return strings.Join(append([]string{p.Executable}, p.Flags...), " ")
}

// dictionary numbers the strings that thousands of processes share.
type dictionary struct {
	numbers map[string]int
	words   []string
}

func (d *dictionary) add(word string) int {
	number, known := d.numbers[word]
	if !known {
		number = len(d.words)
		d.numbers[word] = number
		d.words = append(d.words, text.Safe(word))
	}
	return number
}
