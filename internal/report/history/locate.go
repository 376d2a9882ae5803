package history

import "math"

// reach is how many runs away from a step another position is still a rival.
const reach = 3

// evidence returns the logarithm of the odds that a run is at a step's new level. It takes the noise to have heavy
// tails, so that a run which is far from both levels says little.
func (s *series) evidence(i int, found step, noise float64) float64 {
	const freedom = 4 // of Student's distribution
	distance := func(level float64) float64 {
		return freedom*noise*noise + (s.scaled[i]-level)*(s.scaled[i]-level)
	}
	return (freedom + 1) / 2.0 * math.Log(distance(found.before)/distance(found.after))
}

// locate returns the position that best parts the runs between two bounds into the levels of a step.
func (s *series) locate(from, to int, found step) int {
	if found.before == found.after {
		return found.at
	}
	best, least := found.at, math.Inf(1)
	var cost float64
	for i := from; i < to-minStretch; i++ {
		cost += s.evidence(i, found, s.noise)
		if i+1-from >= minStretch && cost < least {
			best, least = i+1, cost
		}
	}
	return best
}

// isExact reports whether a step is far likelier at its position than at any other nearby.
func (s *series) isExact(found step, noise float64) bool {
	const leastLogOdds = 3
	var earlier, later float64
	for i := range reach {
		earlier -= s.evidence(found.at-1-i, found, noise)
		later += s.evidence(found.at+i, found, noise)
		if min(earlier, later) < leastLogOdds {
			return false
		}
	}
	return true
}
