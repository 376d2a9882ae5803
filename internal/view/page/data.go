package page

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/brood/brood/internal/report"
)

// data writes one JSON object. encoding/json escapes "<", so that no name can
// end the element around it.
func (p *page) data() error {
	out := json.NewEncoder(p)
	p.printf(`{"duration":%v,"chart":`, float64(p.r.Job.Duration))
	if err := out.Encode(p.chartData()); err != nil {
		return err
	}
	words := dictionary{numbers: map[string]int{}, words: []string{}}
	p.printf(`,"rows":[`)
	separator := ""
	for position, parent := range p.index.Tree() {
		p.printf("%s", separator)
		if err := out.Encode(row(&p.r.Processes[position], position, parent, &words)); err != nil {
			return err
		}
		separator = ","
	}
	p.printf(`],"words":`)
	defer p.printf("}")
	return out.Encode(words.words)
}

// row is a process in the order of fields that common.js reads.
func row(p *report.Process, position, parent int, words *dictionary) []any {
	var state []string
	if p.Leaked {
		state = append(state, "leaked")
	}
	if p.Crashed {
		state = append(state, "crashed")
	}
	if p.Kept {
		state = append(state, "kept")
	}
	if p.Adopted {
		state = append(state, "adopted")
	}
	fate, last := "running", new(report.Memory)
	if p.Now != nil {
		last = &p.Now.Memory
	}
	var end *report.Millis
	if p.Exit != nil {
		fate, last, end = p.Exit.How(), &p.Exit.Memory, p.Exit.At
	}
	return []any{
		position, parent, p.PID, words.add(p.Title()), words.add(string(p.Role)), words.add(command(p.Program)),
		words.add(p.Mark), words.add(*cmp.Or(p.PeakMark, new(string))), words.add(strings.Join(state, " ")), words.add(fate),
		p.Started, end, p.CPU, p.PeakPrivateBytes, p.PeakRSSBytes, last.PrivateBytes, last.RSSBytes,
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
		d.words = append(d.words, visible(word))
	}
	return number
}
