package digest

import (
	"slices"

	"github.com/brood/brood/internal/report"
)

const (
	// largeShare is the part of its time that a starved try has lost, as in the report's own pace.
	largeShare = 0.3
	// minFailedWait is a turn or two of the scheduler. An idle machine has shorter waits too.
	minFailedWait report.Millis = 5
)

// TryPace returns the pace that views show for a span. The report's own needs a loss of 100 ms to be starved, but a
// brief test can miss a deadline by less. So a failed try that lost a large share is never cleared as busy or waiting.
func TryPace(s report.Span) *report.Pace {
	switch {
	case !isFailure(s.Outcome) || s.Is(report.Starved) || s.Starved == nil || s.Duration == nil:
		return s.Pace
	case *s.Starved < *s.Duration*largeShare:
		return s.Pace
	case *s.Starved < minFailedWait:
		return nil
	}
	return new(report.Starved)
}

// MarkPace is [TryPace] for a whole mark.
func MarkPace(m *report.Mark) *report.Pace {
	if len(m.Spans) != 1 {
		return m.Pace
	}
	return TryPace(report.Span{Outcome: m.Spans[0].Outcome, Duration: m.Duration, Timing: m.Timing})
}

// WasStarved also finds a starved try that a long retry hides in the mark's own pace.
func WasStarved(m *report.Mark) bool {
	return m.Is(report.Starved) || slices.ContainsFunc(m.Spans, isStarved)
}

func isStarved(s report.Span) bool { return report.Timing{Pace: TryPace(s)}.Is(report.Starved) }

func failedStarved(s report.Span) bool { return isFailure(s.Outcome) && isStarved(s) }
