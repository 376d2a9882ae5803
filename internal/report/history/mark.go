package history

import (
	"iter"
	"strings"

	"github.com/brood/brood/internal/report"
)

// markData is what was collected of one test or step.
type markData struct {
	name, kind string
	// chunks has the samples. One list that grows would leave as much garbage as it holds.
	chunks   [][]sample
	failures []failure
}

const maxChunk = 256

// sample is a mark in one report. Its figures are unknown if they are no baseline.
type sample struct {
	// source is twice the position of the report's entry, plus one if the test passed there.
	source uint32
	// start is about what the mark's processes held when it began.
	growth, start, cpu, wall packed
}

func (s sample) entry() int   { return int(s.source >> 1) }
func (s sample) passed() bool { return s.source&1 == 1 }

// failure counts the failed tries of a test in one report.
type failure struct {
	entry                      int
	tries, starved, notStarved int
}

func (j *jobData) addMarks(entry int, r *report.Report) {
	isSound := !r.HasGaps() && len(r.MarkDoubts()) == 0
	isFinished := r.Unfinished() == ""
	for i := range r.Marks {
		m := &r.Marks[i]
		if !m.IsTestOrStep() || m.WasSkipped() {
			continue
		}
		data := j.marks[m.Name]
		if data == nil {
			// A decoder's strings can share their memory with many others.
			data = &markData{name: strings.Clone(m.Name)}
			j.marks[data.name] = data
		}
		if data.kind == "" {
			data.kind = strings.Clone(m.Kind)
		}
		s := sample{source: uint32(2 * entry)}
		passes, failed := tally(m)
		if passes > 0 {
			s.source++
		}
		if failed.tries > 0 {
			failed.entry = entry
			data.failures = append(data.failures, failed)
		}
		s.growth, s.start, s.cpu, s.wall = packedUnknown, packedUnknown, packedUnknown, packedUnknown
		// A test that passed has run to its end, whatever became of its job.
		if isSound && failed.tries == 0 && (isFinished || passes == len(m.Spans)) {
			peak, _ := m.Headline()
			s.growth, s.start = pack(valueOf(m.GrewBytes)), pack(valueOf(peak)-valueOf(m.GrewBytes))
			s.cpu, s.wall = pack(valueOf(m.CPU)), pack(wallTime(m.Duration, m.Timing, &r.CPU))
		}
		data.add(s)
	}
}

func tally(m *report.Mark) (passes int, failed failure) {
	for i := range m.Spans {
		switch s := &m.Spans[i]; {
		case s.Outcome == nil:
		case *s.Outcome == report.TestPassed:
			passes++
		case *s.Outcome == report.TestFailed:
			failed.tries++
			if s.Is(report.Starved) {
				failed.starved++
			} else if s.Pace != nil {
				failed.notStarved++
			}
		}
	}
	return passes, failed
}

func (m *markData) add(s sample) {
	if n := len(m.chunks); n == 0 {
		m.chunks = [][]sample{make([]sample, 0, 1)}
	} else if last := m.chunks[n-1]; len(last) == cap(last) {
		m.chunks = append(m.chunks, make([]sample, 0, min(2*len(last), maxChunk)))
	}
	last := &m.chunks[len(m.chunks)-1]
	*last = append(*last, s)
}

func (m *markData) samples() iter.Seq[sample] {
	return func(yield func(sample) bool) {
		for _, chunk := range m.chunks {
			for _, s := range chunk {
				if !yield(s) {
					return
				}
			}
		}
	}
}
