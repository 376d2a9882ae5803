package page

import (
	"math"
	"slices"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/text"
	"github.com/brood/brood/internal/view/digest"
)

// column is one figure of every mark.
type column struct {
	Key   string `json:"key"`
	Title string `json:"title"`
	Help  string `json:"help"`
	Unit  unit   `json:"unit"`
	// Words has the values of a column whose unit is inWords, with the one that matters most at the end.
	Words []string `json:"words"`
	// InDetail keeps it out of the table. OnlyTests says that no other kind of mark is meant to have it.
	InDetail  bool `json:"inDetail"`
	OnlyTests bool `json:"onlyTests"`
	// IsKnown is false if no mark has the figure. There are no Values then.
	IsKnown bool    `json:"isKnown"`
	Values  numbers `json:"values"`
	of      func(*report.Mark) float64
}

type unit string

const (
	inMillis unit = "ms"
	inBytes  unit = "bytes"
	inCounts unit = "count"
	inWords  unit = "words"
)

func newColumns() []*column {
	outcomes := []string{report.TestSkipped, report.TestPassed, report.TestFailed}
	var paceWords []string
	for _, pace := range paces {
		paceWords = append(paceWords, string(pace))
	}
	return []*column{
		{
			Key: "outcome", Title: "Outcome", Help: "How its last try ended", Unit: inWords, Words: outcomes, OnlyTests: true,
			of: func(m *report.Mark) float64 { return indexIn(outcomes, m.Outcome()) },
		},
		{
			Key: "retries", Title: "Retries", Help: "How often it ran again after a failure", Unit: inCounts, OnlyTests: true,
			of: func(m *report.Mark) float64 { return number(m.Retries) },
		},
		{
			Key: "duration", Title: "Duration", Help: "The wall time of all its tries", Unit: inMillis,
			of: func(m *report.Mark) float64 { return number(m.Duration) },
		},
		{
			Key: "cpu", Title: "CPU", Help: "The time for which its threads ran", Unit: inMillis,
			of: func(m *report.Mark) float64 { return number(m.CPU) },
		},
		{
			Key: "starved", Title: "Starved", Help: "The wall time that it lost with work and no CPU", Unit: inMillis,
			of: func(m *report.Mark) float64 { return number(m.Starved) },
		},
		{
			Key: "pace", Title: "Pace", Help: "Why it took as long as it did", Unit: inWords, Words: paceWords,
			of: func(m *report.Mark) float64 { return indexIn(paces, digest.MarkPace(m)) },
		},
		{
			Key: "grew", Title: "Grew", Help: "The most memory that it added at one time", Unit: inBytes,
			of: func(m *report.Mark) float64 { return number(m.GrewBytes) },
		},
		{
			Key: "kept", Title: "Kept", Help: "The part of its growth that stayed", Unit: inBytes,
			of: func(m *report.Mark) float64 { return number(m.KeptBytes) },
		},
		{
			Key: "peak", Title: "Worker's peak", Help: "The most that its worker and that one's descendants held", Unit: inBytes,
			of: func(m *report.Mark) float64 {
				peak, _ := m.Headline()
				return number(peak)
			},
		},
		{
			Key: "private", Title: "Worker's private peak", Unit: inBytes, InDetail: true,
			of: func(m *report.Mark) float64 { return number(m.PeakPrivateBytes) },
		},
		{
			Key: "shared", Title: "Worker's shared peak", Unit: inBytes, InDetail: true,
			of: func(m *report.Mark) float64 { return number(m.PeakSharedBytes) },
		},
		{
			Key: "wait", Title: "Its threads together waited for a CPU", Unit: inMillis, InDetail: true,
			of: func(m *report.Mark) float64 { return number(m.CPUWait) },
		},
		{
			Key: "processes", Title: "Processes started", Unit: inCounts, InDetail: true,
			of: func(m *report.Mark) float64 { return float64(m.Processes) },
		},
		{
			Key: "leaked", Title: "Processes leaked", Unit: inCounts, InDetail: true,
			of: func(m *report.Mark) float64 { return onlyIf(m.Leaked > 0, m.Leaked) },
		},
		{
			Key: "garbage", Title: "What it kept", Unit: inWords, InDetail: true,
			Words: []string{"may be garbage that no collection reached"},
			of:    func(m *report.Mark) float64 { return onlyIf(m.KeptMayBeGarbage, 0) },
		},
	}
}

func onlyIf(applies bool, value int) float64 {
	if !applies {
		return math.NaN()
	}
	return float64(value)
}

func indexIn[T comparable](words []T, word *T) float64 {
	if word == nil {
		return math.NaN()
	}
	i := slices.Index(words, *word)
	return onlyIf(i >= 0, i)
}

// cell returns the words for a row. marks.js does the same for the scripts' table.
func (c *column) cell(row int, k kind) string {
	value := c.Values[row]
	switch {
	case !isKnown(value) && c.OnlyTests && !k.IsTest:
		return ""
	case !isKnown(value):
		return "unknown"
	case c.Unit == inWords:
		return c.Words[int(value)]
	case c.Unit == inMillis:
		return report.Millis(value).String()
	case c.Unit == inBytes && value < 0:
		return "-" + text.Bytes(uint64(-value))
	case c.Unit == inBytes:
		return text.Bytes(uint64(value))
	}
	return text.Number(int(value))
}
