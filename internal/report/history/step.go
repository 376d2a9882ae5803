package history

import (
	"math"
	"slices"
)

// A search for steps cuts a series wherever its mean seems to change. It then removes the least convincing cut, again
// and again, until each that remains is a step between its two neighbouring stretches.
const (
	// minStretch is how many runs make a level. Fewer are odd runs.
	minStretch = 3
	// MinRuns is the fewest comparable runs in which a step can show.
	MinRuns = 2 * minStretch
	// window is how many runs on each side judge a step. More would turn a slow drift into one.
	window = 30

	// A cut is tried at cutScore standard errors, and stays at stepScore.
	cutScore  = 3
	stepScore = 4.5
	// maxDepth bounds the time that a series of very odd noise can take.
	maxDepth = 20
	// A step must leave at most this share of the squares that a straight line leaves. Otherwise it is part of a creep.
	maxShareOfLine = 0.9
	// minAgreement is the share of the runs on each side that must be nearer to their own level.
	minAgreement = 0.75
	// If some runs are at the other side's level, noise is known to reach that far, and must be this unlikely a cause.
	maxChanceIfMixed = 0.004
)

// step is a change of level, up or down.
type step struct {
	// at is the position of the first value at the new level.
	at int
	// The levels are scaled.
	before, after float64
	// score is the size in standard errors, and noise the standard deviation with an allowance for drift.
	score, noise float64
	// chance is how likely noise alone is to sort the runs so well.
	chance float64
	holds  bool
	// isExact says that the position is far likelier than any other nearby.
	isExact bool
	// isHinted says that a hint has given it.
	isHinted bool
}

// steps returns the changes of level in their order.
func (s *series) steps() []step {
	s.noise = jitter(s.scaled)
	bounds := append(s.cut([]int{0}, 0, len(s.scaled), maxDepth), len(s.scaled))
	steps := make([]step, len(bounds)-2)
	judge := func(i int) {
		if 0 <= i && i < len(steps) {
			steps[i] = s.judge(bounds[i], bounds[i+1], bounds[i+2])
			bounds[i+1] = steps[i].at
		}
	}
	for i := range steps {
		judge(i)
	}
	for {
		weakest := -1
		for i, candidate := range steps {
			if !candidate.holds && (weakest < 0 || candidate.score < steps[weakest].score) {
				weakest = i
			}
		}
		if weakest < 0 {
			return steps
		}
		steps, bounds = slices.Delete(steps, weakest, weakest+1), slices.Delete(bounds, weakest+1, weakest+2)
		judge(weakest - 1)
		judge(weakest)
	}
}

// cut appends the positions at which the mean of a stretch seems to change.
func (s *series) cut(cuts []int, from, to, depth int) []int {
	values := s.smoothed[from:to]
	if len(values) < MinRuns || depth == 0 || !s.matters(slices.Min(values), slices.Max(values)) {
		return cuts
	}
	n, centre := float64(len(values)), mean(values)
	var at int
	var sum, best float64
	for i, value := range values[:len(values)-minStretch] {
		sum += value - centre
		count := float64(i + 1)
		if gain := sum * sum * n / (count * (n - count)); i+1 >= minStretch && gain > best {
			at, best = from+i+1, gain
		}
	}
	if math.Sqrt(best) < cutScore*s.noise {
		return cuts
	}
	cuts = append(s.cut(cuts, from, at, depth-1), at)
	return s.cut(cuts, at, to, depth-1)
}

// judge tests for a step near a position, between two bounds.
func (s *series) judge(from, at, to int) step {
	sides := func() (before, after []float64) {
		return s.scaled[max(from, at-window):at], s.scaled[at:min(to, at+window)]
	}
	before, after := sides()
	at = s.locate(at-len(before), at+len(after), step{at: at, before: median(before), after: median(after)})
	before, after = sides()
	found := step{at: at, before: median(before), after: median(after)}

	tamed, squares := tame(before, after)
	early, late := tamed[:len(before)], tamed[len(before):]
	found.noise = max(math.Sqrt(squares/float64(len(tamed)-2)), leastNoise) * inertia(early, late)
	difference := mean(late) - mean(early)
	found.score = math.Abs(difference) / found.noise / math.Sqrt(1/float64(len(before))+1/float64(len(after)))

	low, high := before, after
	if found.after < found.before {
		low, high = after, before
	}
	middle := (found.before + found.after) / 2
	agrees := func(count, of int) bool { return count >= minStretch && float64(count) >= minAgreement*float64(of) }
	found.holds = found.score >= stepScore &&
		s.matters(min(found.before, found.after), max(found.before, found.after)) &&
		agrees(len(low)-countAbove(low, middle), len(low)) && agrees(countAbove(high, middle), len(high)) &&
		squares <= maxShareOfLine*squaresAroundLine(tamed)
	if found.holds {
		found.chance = chanceOfSplit(low, high, middle)
		isClean := countAbove(low, middle) == 0 && countAbove(high, middle) == len(high)
		found.holds = isClean || found.chance <= maxChanceIfMixed
		found.isExact = s.isExact(found, s.noise)
	}
	return found
}

// minDip is how many runs a lower level must have lasted for a return from it to be a step up.
const minDip = 8

// lastingRises returns the steps up that no later level has undone. One that ends a brief dip counts from the level
// before the dip.
func (s *series) lastingRises(steps []step) (rises []step) {
	for i, found := range steps {
		if i > 0 && found.at-steps[i-1].at < minDip && steps[i-1].before > found.before {
			if found.before = steps[i-1].before; !s.matters(found.before, found.after) {
				continue
			}
		}
		middle := (found.before + found.after) / 2
		isUndone := slices.ContainsFunc(steps[i+1:], func(later step) bool { return later.after <= middle })
		if found.after > found.before && !isUndone {
			rises = append(rises, found)
		}
	}
	return rises
}
