package history

import (
	"fmt"
	"slices"

	"github.com/brood/brood/internal/text"
)

// recent says what keeps the latest runs from confirming the level before them, or is empty. A step takes several
// runs that succeed to show, and until then the history must not read as if all were well.
func (j *Job) recent() string {
	last := len(j.Timeline) - 1
	leftOut := 0
	for leftOut <= last && j.Timeline[last-leftOut].LeftOut != nil {
		leftOut++
	}
	if leftOut > 0 {
		words := fmt.Sprintf("%s not compared: the latest %s", lastRuns(leftOut), *j.Timeline[last].LeftOut)
		if peak := j.Timeline[last].PeakMemoryBytes; peak != nil {
			words += ", at a peak of " + text.Bytes(*peak)
		}
		return words
	}
	for _, trend := range j.Trends {
		if count := trend.unsettledRuns(last); count > 0 {
			return fmt.Sprintf("%s higher in %s, at %s; more runs will tell whether that lasts",
				lastRuns(count), trend.Figure.Name(), trend.Figure.Format(trend.Values[len(trend.Values)-1]))
		}
	}
	return ""
}

func lastRuns(count int) string {
	if count == 1 {
		return "the last run is"
	}
	return "the last " + text.Number(count) + " runs are"
}

// unsettledRuns counts the latest runs that lie well above all the earlier ones of their level, which must be most.
func (t *Trend) unsettledRuns(lastRun int) int {
	i := slices.IndexFunc(t.Levels, func(level Level) bool { return level.LastRun == lastRun })
	if i < 0 {
		return 0
	}
	values := t.Values[slices.Index(t.Runs, t.Levels[i].FirstRun):]
	for count := 1; 2*count < len(values); count++ {
		earlier, latest := values[:len(values)-count], values[len(values)-count:]
		if t.Figure.threshold().isReached(slices.Max(earlier), slices.Min(latest)) {
			return count
		}
	}
	return 0
}
