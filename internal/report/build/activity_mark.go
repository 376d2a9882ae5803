package build

import (
	"github.com/brood/brood/internal/track/event"
	"github.com/brood/brood/internal/track/model"
)

// spanIndex lists the spans of each worker.
type spanIndex map[event.ID][]namedSpan

type namedSpan struct {
	name string
	*model.Span
}

// markAt returns the innermost mark that applied to a process at a time: its own, or else that of its nearest ancestor
// that had one. It returns "" if there was none, or if tests overlapped in that process.
func (b *activityBuilder) markAt(p *model.Process, at event.Time) string {
	if b.spans == nil {
		b.spans = spanIndex{}
		for i := range b.look.AllMarks {
			m := &b.look.AllMarks[i]
			for n := range m.Spans {
				span := &m.Spans[n]
				b.spans[span.Worker] = append(b.spans[span.Worker], namedSpan{m.Name, span})
			}
		}
	}
	for {
		if name, found := innermost(b.spans[p.ID], at); found || p.Parent == (event.ID{}) {
			return name
		}
		p = &b.Processes[b.Index(p.Parent)]
	}
}

func innermost(spans []namedSpan, at event.Time) (name string, found bool) {
	var latest namedSpan
	overlapping := 0
	for _, span := range spans {
		if at < span.Started || at > span.Ended {
			continue
		}
		if span.IsUnmeasured {
			overlapping++
		}
		if latest.Span == nil || span.Started >= latest.Started {
			latest = span
		}
	}
	if overlapping > 1 {
		return "", true
	}
	return latest.name, latest.Span != nil
}
