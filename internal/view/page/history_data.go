package page

import (
	"cmp"
	"strconv"
	"time"

	"github.com/brood/brood/internal/report/history"
	"github.com/brood/brood/internal/text"
	"github.com/brood/brood/internal/view/digest"
)

// historyData is what history.js reads; data.d.ts has its types.
type historyData struct {
	Jobs   [][]historyRun `json:"jobs"`
	Charts []historyChart `json:"charts,omitempty"`
}

type historyRun struct {
	Name    string `json:"name"`
	Started string `json:"started"`
	// Tick is its label on the axis.
	Tick    string `json:"tick"`
	LeftOut string `json:"leftOut"`
}

type historyChart struct {
	Job      int     `json:"job"`
	IsMemory bool    `json:"isMemory"`
	Runs     []int   `json:"runs"`
	Values   numbers `json:"values"`
	// Each of Levels has its first and last run, and then its values at those.
	Levels [][4]float64 `json:"levels"`
	// Steps has the first run at each new level.
	Steps []int `json:"steps"`
}

func jobID(position int) string { return "job-" + strconv.Itoa(position) }

func started(run history.Run) string {
	if run.StartedAt == nil {
		return "unknown"
	}
	return run.StartedAt.Format("2006-01-02 15:04 UTC")
}

func (d *historyData) addJob(job digest.JobHistory) {
	runs := make([]historyRun, len(job.Timeline))
	layout := ""
	for i, run := range job.Timeline {
		runs[i] = historyRun{
			Name: text.Safe(digest.RunName(run)), Started: started(run), LeftOut: *cmp.Or(run.LeftOut, new("")),
		}
		// The runs without a start come first.
		if run.StartedAt != nil {
			layout = cmp.Or(layout, tickLayout(job.Timeline[len(runs)-1].StartedAt.Sub(*run.StartedAt)))
			runs[i].Tick = run.StartedAt.Format(layout)
		}
	}
	d.Jobs = append(d.Jobs, runs)
}

func tickLayout(extent time.Duration) string {
	const day = 24 * time.Hour
	switch {
	case extent < 7*day:
		return "Jan 2 15:04"
	case extent < 300*day:
		return "Jan 2"
	}
	return time.DateOnly
}

// addChart adds a chart to the latest job, and returns its position.
func (d *historyData) addChart(job digest.JobHistory, trend *history.Trend) int {
	chart := historyChart{
		Job: len(d.Jobs) - 1, IsMemory: trend.Figure.IsMemory(), Runs: trend.Runs, Values: trend.Values,
		Levels: [][4]float64{}, Steps: []int{},
	}
	for _, level := range trend.Levels {
		line := [4]float64{float64(level.FirstRun), float64(level.LastRun), level.First, level.Last}
		chart.Levels = append(chart.Levels, line)
	}
	for _, change := range job.Changes {
		if change.Trend == trend {
			chart.Steps = append(chart.Steps, change.Run)
		}
	}
	d.Charts = append(d.Charts, chart)
	return len(d.Charts) - 1
}
