package history

import (
	"math"
	"slices"
)

// series is one figure through comparable runs.
type series struct {
	figure Figure
	limit  threshold
	// runs has the position in the timeline of each value.
	runs   []int
	values []float64
	// scaled and smoothed are set by prepare.
	scaled, smoothed []float64
	// noise is the standard deviation of the scaled values, once they have been searched for steps.
	noise float64
}

// reset empties the series, and keeps its memory.
func (s *series) reset(figure Figure) {
	s.figure, s.limit = figure, figure.threshold()
	s.runs, s.values = s.runs[:0], s.values[:0]
}

// add leaves out a value that is unknown.
func (s *series) add(run int, value float64) {
	if !math.IsNaN(value) {
		s.runs, s.values = append(s.runs, run), append(s.values, value)
	}
}

// prepare reports whether the series is long enough to search.
func (s *series) prepare() bool {
	if len(s.values) < MinRuns {
		return false
	}
	s.scaled = s.scaled[:0]
	for _, value := range s.values {
		s.scaled = append(s.scaled, s.limit.scale(value))
	}
	s.smoothed = smooth(s.smoothed[:0], s.scaled)
	return true
}

// matters reports whether the rise between two scaled values reaches the figure's threshold.
func (s *series) matters(low, high float64) bool {
	return s.limit.isReached(s.limit.unscale(low), s.limit.unscale(high))
}

// rise converts two scaled levels.
func (s *series) rise(before, after float64) Rise {
	return Rise{Figure: s.figure, Before: s.level(before), After: s.level(after)}
}

func (s *series) level(scaled float64) float64 { return s.figure.round(s.limit.unscale(scaled)) }

// finding is a step up or a creep that may yet turn out to be noise.
type finding struct {
	Rise
	isCreep bool
	// A step lies between two runs, and a creep goes from one to the other. Both are positions in the timeline.
	fromRun, toRun int
	isExact        bool
	// size is the scaled rise, and chance how likely noise alone is to look so.
	size, chance float64
	// runsBefore and runsAfter are those whose medians are the levels.
	runsBefore, runsAfter []int
}

// search returns the findings of a prepared series, and its levels.
func (s *series) search(hints ...hint) (found []finding, levels []Level) {
	n := len(s.values)
	if !s.matters(slices.Min(s.smoothed), slices.Max(s.smoothed)) {
		return nil, []Level{s.levelOf(0, n)}
	}
	steps := s.steps()
	for _, h := range hints {
		steps = s.follow(h, steps)
	}
	bounds := []int{0}
	for _, st := range steps {
		levels = append(levels, s.levelOf(bounds[len(bounds)-1], st.at))
		bounds = append(bounds, st.at)
	}
	last := bounds[len(bounds)-1]
	bounds = append(bounds, n)
	for _, st := range s.lastingRises(steps) {
		i := slices.Index(bounds, st.at)
		found = append(found, finding{
			Rise: s.rise(st.before, st.after), size: st.after - st.before, chance: st.chance,
			fromRun: s.runs[st.at-1], toRun: s.runs[st.at], isExact: st.isExact,
			runsBefore: slices.Clone(s.runs[max(bounds[i-1], st.at-window):st.at]),
			runsAfter:  slices.Clone(s.runs[st.at:min(bounds[i+1], st.at+window)]),
		})
	}
	c, creeps := s.creep(last)
	if !creeps {
		return found, append(levels, s.levelOf(last, n))
	}
	if c.from > last {
		levels = append(levels, s.levelOf(last, c.from))
	}
	quarter := (n - c.from) / 4
	rise := s.rise(c.before, c.after)
	levels = append(levels, Level{s.runs[c.from+quarter/2], s.runs[n-1-quarter/2], rise.Before, rise.After})
	return append(found, finding{
		Rise: rise, isCreep: true, size: c.after - c.before, chance: c.chance, fromRun: s.runs[c.from], toRun: s.runs[n-1],
		runsBefore: slices.Clone(s.runs[c.from : c.from+quarter]), runsAfter: slices.Clone(s.runs[n-quarter:]),
	}), levels
}

func (s *series) levelOf(from, to int) Level {
	level := median(s.values[from:to])
	return Level{s.runs[from], s.runs[to-1], level, level}
}

// join returns the findings of one figure in several setups without those that repeat another. Where the runners take
// turns, each kind sees the same step, and together they narrow it down.
func join(all []finding) (joined []finding) {
	for _, f := range all {
		i := slices.IndexFunc(joined, func(other finding) bool {
			return other.Figure == f.Figure && other.isCreep == f.isCreep && other.fromRun < f.toRun && f.fromRun < other.toRun
		})
		switch {
		case i < 0:
			joined = append(joined, f)
		case !f.isCreep:
			other := &joined[i]
			other.fromRun, other.toRun = max(other.fromRun, f.fromRun), min(other.toRun, f.toRun)
			other.isExact = other.isExact && f.isExact
		}
	}
	return joined
}
