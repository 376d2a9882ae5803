package digest

import (
	"cmp"
	"slices"
	"strings"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/text"
)

// minSlow is the least time that anybody waits for.
const minSlow report.Millis = 100

// IsSlow reports whether a time is known, and long enough to be worth a row of the summary.
func IsSlow(time *report.Millis) bool { return time != nil && *time >= minSlow }

// Tally counts a job's tests by how their last tries have ended.
type Tally struct {
	Tests, Passed, PassedOnRetry, Failed, Skipped int
	// Noun is what to call the tests.
	Noun report.Noun
}

// tests is [builder.marks] for the sections on time.
func (b builder) tests(ranked []*report.Mark, describe func(*report.Mark) Entry) Section {
	section := b.marks(ranked, describe)
	if section.Noun == report.NounFor(report.TestMark) {
		section.Noun = b.index.NounFor(report.TestMark)
	}
	return section
}

func tally(r *report.Report) (t Tally) {
	t.Noun = r.Index().NounFor(report.TestMark)
	for i := range r.Marks {
		m := &r.Marks[i]
		if m.Kind != report.TestMark {
			continue
		}
		t.Tests++
		switch outcome := m.Outcome(); {
		case outcome == nil:
		case *outcome == report.TestFailed:
			t.Failed++
		case *outcome == report.TestSkipped:
			t.Skipped++
		case retries(m) > 0:
			t.PassedOnRetry++
		default:
			t.Passed++
		}
	}
	return t
}

// String returns words such as "1 failed, 11 passed". It is empty if no outcome is known.
func (t Tally) String() string {
	some := func(n int, words string) string {
		if n == 0 {
			return ""
		}
		return text.Number(n) + " " + words
	}
	rest := t.Tests - t.Passed - t.PassedOnRetry - t.Failed - t.Skipped
	if rest == t.Tests {
		return ""
	}
	return joinPhrases(some(t.Failed, "failed"), some(t.PassedOnRetry, "passed on a retry"), some(t.Passed, "passed"),
		some(t.Skipped, "skipped"), some(rest, "with no outcome"))
}

// slowest ranks the tests and steps by their wall time. If none of them is slow but files are, it ranks those.
// Loading, fixtures and files also count where they took far longer than the tests.
func (b builder) slowest() Section {
	kinds := timedKinds(b.Report)
	isSlowOverhead := slowOverhead(b.Report)
	slow := b.SlowestMarks(func(m *report.Mark) bool {
		return slices.Contains(kinds, m.Kind) && !m.WasSkipped() || isSlowOverhead(m)
	})
	if len(slow) == 0 || !IsSlow(slow[0].Duration) {
		isSlowFile := func(m *report.Mark) bool {
			return (m.Kind == report.FileMark || m.Kind == report.LoadMark) && IsSlow(m.Duration)
		}
		if files := b.SlowestMarks(isSlowFile); len(files) > 0 {
			slow = files
		}
	}
	return b.tests(slow, func(m *report.Mark) Entry {
		timing := m.Timing
		timing.Pace = MarkPace(m)
		entry := timedEntry(m.Name, m.Duration, timing)
		switch would := m.Unstarved(m.Duration); {
		case timing.Is(report.Starved) && (b.Job.Interrupted() || slices.ContainsFunc(m.Spans, failedStarved)):
			entry.Detail = cpuWait(timing)
		case m.Is(report.Starved) && would != nil:
			entry.Detail = "about " + would.String() + " without the wait"
		case m.CPU != nil:
			entry.Detail = m.CPU.String() + " of CPU"
		}
		if n := len(m.Spans); n > 1 && retries(m) > 0 {
			entry.Runs = "in " + text.Number(n) + " tries"
		} else if n > 1 {
			entry.Runs = "in " + text.Number(n) + " runs"
		}
		entry.Detail = joinPhrases(entry.Runs, entry.Detail)
		return entry
	})
}

// failures returns the tests that failed in the end, and those that did not after a retry. Each entry has the time
// and the pace of a try that failed. The tests that were starved then come first, the longest wait first.
func (b builder) failures() (failed, retried Section) {
	var ended, recovered []*report.Mark
	for i := range b.Marks {
		switch m := &b.Marks[i]; {
		case !m.IsTestOrStep():
		case isFailure(m.Outcome()):
			ended = append(ended, m)
		case retries(m) > 0:
			recovered = append(recovered, m)
		}
	}
	ended = withoutParents(ended)
	lost := func(m *report.Mark) report.Millis {
		if try := failedTry(m); failedStarved(try) && try.Starved != nil {
			return *try.Starved
		}
		return 0
	}
	for _, marks := range [][]*report.Mark{ended, recovered} {
		slices.SortStableFunc(marks, func(x, y *report.Mark) int { return cmp.Compare(lost(y), lost(x)) })
	}
	return b.tests(ended, failure), b.tests(recovered, failure)
}

// withoutParents leaves out each test that has failed with its subtest, unless it has a wait to show.
func withoutParents(failed []*report.Mark) []*report.Mark {
	parents := map[string]bool{}
	for _, m := range failed {
		for i, c := range m.Name {
			if c == '/' && strings.Contains(m.Name[:i], " > ") {
				parents[m.Name[:i]] = true
			}
		}
	}
	return slices.DeleteFunc(failed, func(m *report.Mark) bool {
		return parents[m.Name] && !slices.ContainsFunc(m.Spans, failedStarved)
	})
}

func failure(m *report.Mark) Entry {
	try := failedTry(m)
	try.Pace = TryPace(try)
	entry := timedEntry(m.Name, try.Duration, try.Timing)
	entry.Detail = cpuWait(try.Timing)
	switch outcome := m.Outcome(); {
	case retries(m) == 0:
	case outcome != nil && *outcome == report.TestPassed:
		entry.Detail = joinPhrases(entry.Detail, "passed on try "+text.Number(retries(m)+1))
	case retries(m) == 1:
		entry.Detail = joinPhrases(entry.Detail, "retried once")
	default:
		entry.Detail = joinPhrases(entry.Detail, "retried "+text.Number(retries(m))+" times")
	}
	return entry
}

// failedTry returns the try that best explains a failure: the last starved one, or else the last.
// Its figures are unknown if the report lists no try that failed.
func failedTry(m *report.Mark) report.Span {
	var best report.Span
	for _, s := range m.Spans {
		if failedStarved(s) || isFailure(s.Outcome) && !failedStarved(best) {
			best = s
		}
	}
	return best
}

// cpuWait gives the wait of a starved try. A try that was cut short would have gone on, so it has no other estimate.
func cpuWait(t report.Timing) string {
	if !t.Is(report.Starved) || t.Starved == nil {
		return ""
	}
	return "waited " + t.Starved.String() + " for a CPU"
}

func timedEntry(name string, duration *report.Millis, t report.Timing) Entry {
	entry := Entry{What: name, Time: duration}
	if t.Pace != nil && (duration == nil || *duration >= 1) { // "0 ms" needs no explaining.
		entry.Pace = *t.Pace
	}
	return entry
}

func isFailure(outcome *string) bool { return outcome != nil && *outcome == report.TestFailed }

func retries(m *report.Mark) int {
	if m.Retries == nil {
		return 0
	}
	return *m.Retries
}
