package digest

import (
	"slices"

	"github.com/brood/brood/internal/report"
)

// farMore is the factor by which the work around the tests must exceed theirs to be shown beside them.
const farMore = 2

// overheadKinds are the marks around the tests. Files come last, since they may hold the others.
var overheadKinds = []string{report.LoadMark, report.FixtureMark, report.FileMark}

// sumByKind adds up a time of the marks of each kind.
func sumByKind(r *report.Report, time func(*report.Mark) *report.Millis) map[string]report.Millis {
	sums := map[string]report.Millis{}
	for i := range r.Marks {
		if t := time(&r.Marks[i]); t != nil {
			sums[r.Marks[i].Kind] += *t
		}
	}
	return sums
}

// starvedOverhead returns the starved loading, fixtures or files, if they have lost far more than the tests, and
// enough to matter to the job. Otherwise it returns nil.
func starvedOverhead(r *report.Report) (most *starvedKind) {
	lost := sumByKind(r, func(m *report.Mark) *report.Millis { return m.Starved })
	toBeat := max(farMore*lost[report.TestMark], r.Job.Duration/10)
	for _, kind := range overheadKinds {
		if k := newStarvedKind(r, kind); k != nil && k.lost > toBeat {
			most, toBeat = k, farMore*k.lost
		}
	}
	return most
}

// slowOverhead matches the loading and the fixtures that took far longer than the slowest test. Files hold
// their tests, so they match only if most of their time went elsewhere.
func slowOverhead(r *report.Report) func(*report.Mark) bool {
	var slowest report.Millis
	for i := range r.Marks {
		if m := &r.Marks[i]; m.Kind == report.TestMark && m.Duration != nil {
			slowest = max(slowest, *m.Duration)
		}
	}
	took := sumByKind(r, func(m *report.Mark) *report.Millis { return m.Duration })
	within := took[report.TestMark] + took[report.LoadMark] + took[report.FixtureMark]
	return func(m *report.Mark) bool {
		if m.Kind == report.FileMark && took[report.FileMark] <= farMore*within {
			return false
		}
		return slices.Contains(overheadKinds, m.Kind) && IsSlow(m.Duration) && *m.Duration > farMore*slowest
	}
}
