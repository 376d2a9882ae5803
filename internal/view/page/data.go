package page

import (
	"encoding/json"
	"math"
	"strconv"
)

// data writes the JSON object that the scripts read; data.d.ts has its types. encoding/json escapes "<", so that no
// name can end the element around it.
func (p *page) data() error {
	out := json.NewEncoder(p)
	p.printf(`{"duration":%v`, float64(p.r.Job.Duration))
	for _, field := range []struct {
		name  string
		value any
	}{
		{"memory", p.memory}, {"cpu", p.cpu}, {"marks", p.marks}, {"lanes", p.laneData()}, {"sizes", p.otherSizes()},
	} {
		p.printf(`,"%s":`, field.name)
		if err := out.Encode(field.value); err != nil {
			return err
		}
	}
	rows := newRowMaker(p.r)
	p.printf(`,"rows":[`)
	separator := ""
	for position, parent := range p.index.Tree() {
		p.printf("%s", separator)
		if err := out.Encode(rows.row(&p.r.Processes[position], position, parent)); err != nil {
			return err
		}
		separator = ","
	}
	p.printf(`],"words":`)
	defer p.printf("}")
	return out.Encode(rows.words.words)
}

// laneData is what marks.js reads. Each list but Labels has an element for every span, lane after lane.
type laneData struct {
	Labels []string `json:"labels"`
	Lane   numbers  `json:"lane"`
	From   numbers  `json:"from"`
	To     numbers  `json:"to"`
	Mark   numbers  `json:"mark"`
	// Row is where the columns of the table have its figures.
	Row numbers `json:"row"`
	// Process is the position of its worker, or -1.
	Process numbers `json:"process"`
}

func (p *page) laneData() *laneData {
	d := &laneData{Labels: []string{}}
	for n, l := range p.lanes {
		d.Labels = append(d.Labels, l.label)
		for _, span := range l.spans {
			process := -1
			if span.Process != nil {
				process = p.index.Position(*span.Process)
			}
			d.Lane = append(d.Lane, float64(n))
			d.From = append(d.From, float64(span.Started))
			d.To = append(d.To, float64(span.Ended))
			d.Mark = append(d.Mark, float64(span.mark))
			d.Row = append(d.Row, float64(p.marks.firstSpanRow[span.mark]+span.nth))
			d.Process = append(d.Process, float64(process))
		}
	}
	return d
}

// numbers is a long list of figures. It has NaN for an unknown one, because a pointer each would double its size.
type numbers []float64

// MarshalJSON writes null for NaN.
func (n numbers) MarshalJSON() ([]byte, error) {
	out := append(make([]byte, 0, 8*len(n)+2), '[')
	for i, value := range n {
		if i > 0 {
			out = append(out, ',')
		}
		if math.IsNaN(value) {
			out = append(out, "null"...)
		} else {
			out = strconv.AppendFloat(out, value, 'f', -1, 64)
		}
	}
	return append(out, ']'), nil
}

// number returns a figure as an element of [numbers].
func number[T ~int | ~int64 | ~uint64 | ~float64](figure *T) float64 {
	if figure == nil {
		return math.NaN()
	}
	return float64(*figure)
}

func isKnown(value float64) bool { return !math.IsNaN(value) }
