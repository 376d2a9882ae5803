package page

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/brood/brood/internal/browser"
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/view/digest"
)

// chartData is what chart.js draws. Times are in milliseconds.
type chartData struct {
	At     []report.Millis `json:"at"`
	Total  []uint64        `json:"total"`
	Series []series        `json:"series"`
	Peak   *uint64         `json:"peak"`
	PeakAt *report.Millis  `json:"peakAt"`
	Limits []limit         `json:"limits"`
	// Marks are heaviest first.
	Marks []span `json:"marks"`
}

type series struct {
	Role  string   `json:"role"`
	Bytes []uint64 `json:"bytes"`
}

type limit struct {
	Name  string `json:"name"`
	Bytes uint64 `json:"bytes"`
}

type span struct {
	Name string        `json:"name"`
	From report.Millis `json:"from"`
	To   report.Millis `json:"to"`
}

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
	fate, last := "running", p.Now
	var end *report.Millis
	if p.Exit != nil {
		fate, last, end = p.Exit.How(), &p.Exit.Memory, p.Exit.At
	}
	last = cmp.Or(last, &report.Memory{})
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

func (p *page) chartData() chartData {
	r := p.r
	c := chartData{At: []report.Millis{}, Peak: r.Totals.PeakPrivateBytes, PeakAt: r.Totals.PeakAt, Limits: []limit{}, Marks: []span{}}
	samples := slices.SortedStableFunc(slices.Values(r.Timeline), func(a, b report.Sample) int { return cmp.Compare(a.At, b.At) })
	byRole := map[string][]uint64{}
	for i, sample := range samples {
		c.At, c.Total = append(c.At, sample.At), append(c.Total, sample.PrivateBytes)
		rest := sample.PrivateBytes
		put := func(role string, size uint64) {
			if size == 0 {
				return
			}
			if byRole[role] == nil {
				byRole[role] = make([]uint64, len(samples))
			}
			byRole[role][i] = size
			rest -= min(rest, size)
		}
		for role := browser.Browser; int(role) < browser.Roles; role++ {
			put(role.String(), sample.ByRole[role.String()])
		}
		put("other", rest)
	}
	// The steady roles lie at the bottom, so that the renderers' shape shows.
	order := []string{"other", "driver", "helper", "crashpad", "zygote", "browser", "utility", "gpu", "extension", "renderer"}
	for _, role := range slices.SortedFunc(maps.Keys(byRole), func(a, b string) int { return slices.Index(order, a) - slices.Index(order, b) }) {
		c.Series = append(c.Series, series{role, byRole[role]})
	}
	if size := digest.Limit(r); size != nil {
		c.Limits = append(c.Limits, limit{"cgroup limit", *size})
	}
	if i := slices.IndexFunc(r.Gates, func(g report.Gate) bool { return g.Name == "max-peak" }); i >= 0 {
		c.Limits = append(c.Limits, limit{"--max-peak", r.Gates[i].Limit})
	}
	for _, mark := range r.HeaviestMarks() {
		c.Marks = append(c.Marks, span{visible(mark.Name), mark.Started, mark.Ended})
	}
	return c
}
