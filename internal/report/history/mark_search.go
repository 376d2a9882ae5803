package history

import (
	"cmp"
	"maps"
	"slices"

	"github.com/brood/brood/internal/report"
)

// markFigures are searched for each test and step.
var markFigures = []Figure{Growth, CPU, Duration}

// maxMarkTrends bounds the findings of marks that keep their series, for each kind of finding.
const maxMarkTrends = 12

// searchMarks returns the findings of all tests and steps, the largest first.
func (j *jobData) searchMarks(job *Job) (found []finding) {
	points := newPointReader(j, job)
	speed := &speedFilter{timeline: job.Timeline}
	peers := map[Figure]*peers{}
	for _, figure := range markFigures {
		peers[figure] = newPeers(len(job.Timeline))
	}
	var s series
	for _, name := range slices.Sorted(maps.Keys(j.marks)) {
		m := j.marks[name]
		groups := points.read(m)
		if first := points.firstRun(); first > 0 && m.kind == report.TestMark {
			job.Timeline[first].NewTests++
		}
		for _, group := range groups {
			for _, figure := range markFigures {
				if group.fill(&s, figure); !s.prepare() {
					continue
				}
				job.Searched = true
				peers[figure].add(&s)
				inSeries, _ := s.search(speed.hints(&s)...)
				for _, f := range inSeries {
					if figure != Growth || !group.hasOnlyMoved(f) {
						f.Mark, f.Kind = &m.name, m.kind
						found = append(found, f)
					}
				}
			}
		}
	}
	found = slices.DeleteFunc(found, func(f finding) bool { return peers[f.Figure].explain(f) })
	found = joinByMark(found)
	slices.SortStableFunc(found, func(a, b finding) int { return cmp.Compare(b.weight(), a.weight()) })
	j.addTrends(found, points, speed)
	return found
}

// weight ranks rises of memory and of time together, by how many times they reach the least amount that matters.
func (f *finding) weight() float64 { return (f.After - f.Before) / f.Figure.threshold().amount }

// joinByMark takes findings in which those of one mark are next to each other.
func joinByMark(found []finding) (joined []finding) {
	for len(found) > 0 {
		n := 1
		for n < len(found) && found[n].Mark == found[0].Mark {
			n++
		}
		joined, found = append(joined, join(found[:n])...), found[n:]
	}
	return joined
}

// addTrends reads the series of the largest findings again. Those of all could take more memory than the samples.
func (j *jobData) addTrends(found []finding, points *pointReader, speed *speedFilter) {
	var s series
	counts := map[bool]int{}
	for i := range found {
		f := &found[i]
		if counts[f.isCreep]++; counts[f.isCreep] > maxMarkTrends {
			continue
		}
		f.Trend = &Trend{Figure: f.Figure}
		for _, group := range points.read(j.marks[*f.Mark]) {
			group.fill(&s, f.Figure)
			f.Trend.add(&s, speed.hints)
		}
		f.Trend.sort()
	}
}
