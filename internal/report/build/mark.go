package build

import (
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/track/model"
)

func (b *builder) marks() []report.Mark {
	var marks []report.Mark
	for _, m := range b.Marks {
		mark := report.Mark{
			Name: m.Name, Kind: string(m.Kind),
			Processes: m.Processes, Leaked: m.Leaked, Started: b.since(m.Started), Ended: b.since(m.Ended),
			PeakPrivateBytes: ptrIf(m.Peak.Known, m.Peak.Private), PeakAt: ptrIf(m.Peak.Known, b.since(m.Peak.At)),
			MemoryPeak: b.memoryPeak(m.Peak), Growth: growth(m.Growth),
		}
		for _, s := range m.Spans {
			mark.Spans = append(mark.Spans, report.Span{
				Started: b.since(s.Started), Ended: b.since(s.Ended), Growth: growth(s.Growth),
				PeakMemoryBytes: ptrIf(s.Known && mark.PeakMemoryBytes != nil, s.Peak),
			})
		}
		marks = append(marks, mark)
	}
	return marks
}

func growth(g model.Growth) report.Growth {
	return report.Growth{GrewBytes: ptrIf(g.Known, g.Grew), KeptBytes: ptrIf(g.Known, g.Kept)}
}

// workers leaves Fit to [SetEnvironment], because it depends on the available memory.
func (b *builder) workers() *report.Workers {
	w := b.Workers
	if w == nil {
		return nil
	}
	return &report.Workers{Count: w.Count, Label: w.Label, BaseBytes: w.Base, EachBytes: w.Each}
}
