package history

import (
	"math"
	"slices"
)

// maxSorted bounds the values that a quantile is taken from, so that a long series takes linear time.
const maxSorted = 127

// quantile returns the value below which this share lies. It takes n values from a function of their position.
func quantile(n int, share float64, value func(i int) float64) float64 {
	var room [maxSorted]float64
	sorted := room[:min(n, maxSorted)]
	for i := range sorted {
		sorted[i] = value(i * n / len(sorted))
	}
	slices.Sort(sorted)
	at := share * float64(len(sorted)-1)
	below := int(at)
	return sorted[below] + (at-float64(below))*(sorted[min(below+1, len(sorted)-1)]-sorted[below])
}

func median(values []float64) float64 {
	return quantile(len(values), 0.5, func(i int) float64 { return values[i] })
}

// leastNoise keeps a series without any noise from dividing by zero.
const leastNoise = 1e-4

// jitter estimates the standard deviation from the differences between neighbours, which few steps and odd runs
// cannot move.
func jitter(values []float64) float64 {
	const medianOfDifferences = 0.954 // in standard deviations, for normal noise
	differences := func(i int) float64 { return math.Abs(values[i+1] - values[i]) }
	return max(quantile(len(values)-1, 0.5, differences)/medianOfDifferences, leastNoise)
}

// smooth appends the median of each five neighbours. That removes one or two odd runs, and keeps a step where it is.
func smooth(smoothed, values []float64) []float64 {
	for i := range values {
		v := values[min(max(i-2, 0), len(values)-5):]
		// The lowest and the highest of the first four cannot be the median.
		a, b := max(min(v[0], v[1]), min(v[2], v[3])), min(max(v[0], v[1]), max(v[2], v[3]))
		smoothed = append(smoothed, max(min(a, b), min(max(a, b), v[4])))
	}
	return smoothed
}

// tame returns two stretches as one, with each odd run drawn in towards the median of its stretch. It also returns the
// sum of the squares that remain.
func tame(before, after []float64) (tamed []float64, squares float64) {
	levels := [2]float64{median(before), median(after)}
	tamed = slices.Concat(before, after)
	level := func(i int) float64 { return levels[min(i/len(before), 1)] }
	limit := 3 * quantile(len(tamed), 0.75, func(i int) float64 { return math.Abs(tamed[i] - level(i)) })
	for i := range tamed {
		residual := min(max(tamed[i]-level(i), -limit), limit)
		tamed[i] = level(i) + residual
	}
	return tamed, sumOfSquares(tamed[:len(before)]) + sumOfSquares(tamed[len(before):])
}

func mean(values []float64) (sum float64) {
	for _, value := range values {
		sum += value
	}
	return sum / float64(len(values))
}

func sumOfSquares(values []float64) (sum float64) {
	centre := mean(values)
	for _, value := range values {
		sum += (value - centre) * (value - centre)
	}
	return sum
}

// inertia returns the factor by which the error of a mean grows when each run resembles the one before it, as on a
// runner whose host is busy for a while. It is at least 1.
func inertia(before, after []float64) float64 {
	var products, squares float64
	for _, values := range [][]float64{before, after} {
		centre := mean(values)
		for i := 1; i < len(values); i++ {
			products += (values[i] - centre) * (values[i-1] - centre)
		}
		squares += sumOfSquares(values)
	}
	if squares == 0 {
		return 1
	}
	// Taking away two means makes the estimate too low by about 2/n.
	const mostCorrelation = 0.8
	correlation := min(max(products/squares+2/float64(len(before)+len(after)), 0), mostCorrelation)
	return math.Sqrt((1 + correlation) / (1 - correlation))
}

// squaresAroundLine returns the sum of the squares that the best straight line leaves.
func squaresAroundLine(values []float64) float64 {
	n := float64(len(values))
	var moment float64
	for i, value := range values {
		moment += (float64(i) - (n-1)/2) * value
	}
	return max(sumOfSquares(values)-moment*moment/(n*(n*n-1)/12), 0)
}

func countAbove(values []float64, line float64) (count int) {
	for _, value := range values {
		if value > line {
			count++
		}
	}
	return count
}

// chanceOfSplit returns the chance that a random order would put at least as many of the values above a line into the
// later stretch. This is Fisher's exact test, which holds for noise of any shape.
func chanceOfSplit(before, after []float64, line float64) (chance float64) {
	late := countAbove(after, line)
	high := late + countAbove(before, line)
	all := logChoose(len(before)+len(after), high)
	for ; late <= min(high, len(after)); late++ {
		chance += math.Exp(logChoose(len(after), late) + logChoose(len(before), high-late) - all)
	}
	return chance
}

func logChoose(n, k int) float64 {
	logFactorial := func(n int) float64 {
		value, _ := math.Lgamma(float64(n + 1))
		return value
	}
	return logFactorial(n) - logFactorial(k) - logFactorial(n-k)
}
