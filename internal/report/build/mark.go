package build

import (
	"slices"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/track/event"
	"github.com/brood/brood/internal/track/model"
)

func (b *builder) marks() []report.Mark {
	marks := slices.Grow([]report.Mark(nil), len(b.Marks))
	for i := range b.Marks {
		m := &b.Marks[i]
		mark := report.Mark{
			Name: m.Name, Kind: string(m.Kind),
			Processes: m.Processes, Leaked: m.Leaked, Started: b.since(m.Started), Ended: b.since(m.Ended),
			PeakPrivateBytes: ptrIf(m.Peak.Known, m.Peak.Private), PeakAt: ptrIf(m.Peak.Known, b.since(m.Peak.At)),
			MemoryPeak: b.memoryPeak(m.Peak), Growth: growth(m.Growth), Spans: make([]report.Span, len(m.Spans)),
			Duration: b.millis(m.Duration), Timing: b.timing(m.Time, m.Duration),
		}
		if retries, known := m.Retries(); known {
			mark.Retries = &retries
		}
		for n, s := range m.Spans {
			mark.Spans[n] = report.Span{
				Started: b.since(s.Started), Ended: b.since(s.Ended), Outcome: outcomes[s.Outcome],
				Growth: growth(s.Growth), PeakMemoryBytes: ptrIf(s.Known && mark.PeakMemoryBytes != nil, s.Peak),
				Duration: b.millis(s.Duration()), Timing: b.timing(s.Time, s.Duration()),
			}
			if s.IsUnmeasured {
				mark.Spans[n].Timing = report.Timing{}
			}
			if s.Worker != (event.ID{}) {
				mark.Spans[n].Process = &b.process(s.Worker).ID
			}
		}
		if m.HasUnmeasured {
			// Its figures would cover only some of its spans.
			mark.PeakPrivateBytes, mark.PeakAt, mark.MemoryPeak = nil, nil, report.MemoryPeak{}
			mark.Growth, mark.Timing = report.Growth{}, report.Timing{}
		}
		marks = append(marks, mark)
	}
	return marks
}

// outcomes lets all spans share three strings.
var outcomes = map[event.Outcome]*string{
	event.Passed: new(report.TestPassed), event.Failed: new(report.TestFailed), event.Skipped: new(report.TestSkipped),
}

func growth(g model.Growth) report.Growth {
	return report.Growth{
		GrewBytes: ptrIf(g.Known, g.Grew), KeptBytes: ptrIf(g.Known && g.Kept.Known, int64(g.Kept.Bytes)),
		KeptMayBeGarbage: g.Kept.MayBeGarbage,
	}
}
