package main

import (
	"fmt"
	"math"
	"slices"
	"time"
)

// A figure is one measurement of one round. Both sides of a ratio come from the same
// round, so that a slow period of the machine affects them alike.
type figure struct {
	Label, Unit string
	Value       float64
	Target      *target
}

// A target bounds a figure's median or, if Always is set, its value in every round.
type target struct {
	Text      string
	Low, High float64
	Always    bool
}

func millis(label string, d time.Duration) figure {
	return figure{Label: label, Unit: " ms", Value: float64(d) / float64(time.Millisecond)}
}

func mebibytes(label string, bytes uint64) figure {
	return figure{Label: label, Unit: " MiB", Value: float64(bytes) / (1 << 20)}
}

func count(label string, n int) figure { return figure{Label: label, Value: float64(n)} }

func ratio[N time.Duration | uint64 | float64](label string, a, b N) figure {
	return figure{Label: label, Unit: "×", Value: float64(a) / float64(b)}
}

func percent[N time.Duration | int](label string, part, whole N) figure {
	return figure{Label: label, Unit: "%", Value: 100 * float64(part) / float64(whole)}
}

// excess returns how far a is above b, in percent.
func excess[N time.Duration | uint64](label string, a, b N) figure {
	return figure{Label: label, Unit: "%", Value: 100 * (float64(a)/float64(b) - 1)}
}

// timePerItem divides a total by n. scale is the unit: a nanosecond or a microsecond.
func timePerItem(label string, total time.Duration, n uint64, scale time.Duration) figure {
	unit := map[time.Duration]string{time.Nanosecond: " ns", time.Microsecond: " µs"}[scale]
	return figure{Label: label, Unit: unit, Value: float64(total) / float64(scale) / float64(n)}
}

func (f figure) atMost(limit float64) figure {
	f.Target = &target{Text: "at most " + f.format(limit), Low: -math.MaxFloat64, High: limit}
	return f
}

func (f figure) under(limit float64) figure {
	f.Target = &target{Text: "under " + f.format(limit), Low: -math.MaxFloat64, High: math.Nextafter(limit, 0)}
	return f
}

func (f figure) atLeast(limit float64) figure {
	f.Target = &target{Text: "at least " + f.format(limit), Low: limit, High: math.MaxFloat64}
	return f
}

func (f figure) within(limit float64) figure {
	f.Target = &target{Text: "within " + f.format(limit), Low: -limit, High: limit}
	return f
}

func (f figure) always(want int) figure {
	value := float64(want)
	f.Target = &target{Text: "always " + f.format(value), Low: value, High: value, Always: true}
	return f
}

// format keeps three significant digits, or all whole digits of a larger number.
func (f figure) format(value float64) string {
	switch size := math.Abs(value); {
	case size >= 100:
		return fmt.Sprintf("%.0f%s", value, f.Unit)
	case size < 0.001 && size > 0:
		return fmt.Sprintf("%.4f%s", value, f.Unit)
	}
	return fmt.Sprintf("%.3g%s", value, f.Unit)
}

func (t *target) met(values []float64) bool {
	if !t.Always {
		values = []float64{median(values)}
	}
	for _, value := range values {
		if math.IsNaN(value) || value < t.Low || value > t.High {
			return false
		}
	}
	return true
}

// percentile returns the least value that this percentage of the values do not exceed.
func percentile(values []float64, percentage int) float64 {
	return slices.Sorted(slices.Values(values))[(len(values)*percentage+99)/100-1]
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}
