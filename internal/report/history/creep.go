package history

import "math"

// A creep rises through each quarter of a stretch of runs that ends with the latest.
const (
	minCreepRuns = 4 * minStretch
	// minShareOfRise is the least that each quarter must add of the whole rise.
	minShareOfRise = 0.1
	creepScore     = 6
)

// creep is a steady rise from a position to the end of a series.
type creep struct {
	from int
	// The levels are the scaled medians of the first and the last quarter.
	before, after float64
	chance        float64
}

// creep searches the values from a position on, and then ever later parts of them.
func (s *series) creep(from int) (creep, bool) {
	for n := len(s.scaled) - from; n >= minCreepRuns; n = n * 2 / 3 {
		if found, holds := s.judgeCreep(len(s.scaled) - n); holds {
			return found, true
		}
	}
	return creep{}, false
}

func (s *series) judgeCreep(from int) (found creep, holds bool) {
	values := s.scaled[from:]
	quarter := func(i int) []float64 { return values[i*len(values)/4 : (i+1)*len(values)/4] }
	first, last := quarter(0), quarter(3)
	found = creep{from: from, before: median(first), after: median(last)}
	// Runners drift too, so a creep must go twice as far as a step.
	middle := (found.before + found.after) / 2
	if !s.matters(found.before, middle) || !s.matters(middle, found.after) {
		return found, false
	}
	rise := found.after - found.before
	second, third := median(quarter(1)), median(quarter(2))
	if min(second-found.before, third-second, found.after-third) < minShareOfRise*rise {
		return found, false
	}
	const errorOfMedian = 1.25 // in standard errors of a mean
	standardError := errorOfMedian * jitter(values) * math.Sqrt(2/float64(len(first)))
	found.chance = chanceOfSplit(values[:len(values)/2], values[len(values)/2:], (second+third)/2)
	return found, rise >= creepScore*standardError
}
