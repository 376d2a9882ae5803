package history

import (
	"math"
	"slices"
)

// peers has what one figure does in all tests of a job. Among thousands of tests, some look like a step by chance, and
// a slow runner slows them all.
type peers struct {
	// spikes has the size of each series' largest odd run.
	spikes   []float64
	isSorted bool
	// For each run, shifts adds up how far the tests were from their own medians, as logarithms, and counts has how many.
	shifts []float64
	counts []int
}

const (
	// minPeers is how many tests it takes to show that a runner was slow.
	minPeers = 10
	// maxShift bounds what one test adds to a run's shift.
	maxShift = 1
	// A spike of this share of a step's size shows that noise could have made the step.
	spikeShare = 0.7
)

func newPeers(runs int) *peers {
	return &peers{shifts: make([]float64, runs), counts: make([]int, runs)}
}

// add takes a prepared series.
func (p *peers) add(s *series) {
	var spike float64
	for i, value := range s.scaled {
		if size := math.Abs(value - s.smoothed[i]); size > spike {
			spike = size
		}
	}
	p.spikes = append(p.spikes, spike)

	usual := median(s.values)
	if s.figure.IsMemory() || usual < s.limit.amount {
		return
	}
	for i, run := range s.runs {
		p.shifts[run] += min(max(math.Log(s.values[i]/usual), -maxShift), maxShift)
		p.counts[run]++
	}
}

// explain reports whether a finding says nothing about its own test.
func (p *peers) explain(f finding) bool {
	if !p.isSorted {
		slices.Sort(p.spikes)
		p.isSorted = true
	}
	// Each test with odd runs of this size had its own chance to look like a step.
	calmer, _ := slices.BinarySearch(p.spikes, spikeShare*f.size)
	if rivals := max(len(p.spikes)-calmer, 1); f.chance*float64(rivals) > maxChance {
		return true
	}
	// What all tests share is the job's step, or the runner's.
	shared := p.shift(f.runsAfter) - p.shift(f.runsBefore)
	return shared > 0 && !f.Figure.threshold().isReached(f.Before*math.Exp(shared), f.After)
}

// shift returns how much slower than usual the tests were in these runs, as a logarithm. It is NaN if that is unknown.
func (p *peers) shift(runs []int) float64 {
	var shifts []float64
	for _, run := range runs {
		if p.counts[run] >= minPeers {
			shifts = append(shifts, p.shifts[run]/float64(p.counts[run]))
		}
	}
	if len(shifts) == 0 {
		return unknown
	}
	return median(shifts)
}
