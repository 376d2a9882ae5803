// Package history follows jobs through many reports. It finds where memory or time stepped up, what creeps, and which
// tests are flaky.
//
// A [Collector] keeps a few figures of each report. It then joins the reports into runs (run.go), makes a series of
// each figure of the job and of each test (series.go), and searches those (step.go, creep.go).
package history

import (
	"io"
	"time"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/text"
)

// Schema names the format of a history in JSON.
const Schema = "brood.history/v1"

// History is the document of `brood history`.
type History struct {
	Schema string `json:"schema"`
	// Reports counts those that were read, without Copies.
	Reports int `json:"reports"`
	Copies  int `json:"copies"`
	// Damaged has a sentence for each file that could not be read.
	Damaged []string `json:"damaged"`
	// Jobs has those with findings first.
	Jobs []*Job `json:"jobs"`
}

// Job is the history of all reports with one name.
type Job struct {
	Name    string  `json:"name"`
	Project *string `json:"project"`
	// Branch is the one that is followed. It is nil if no report names one.
	Branch *string `json:"branch"`
	// Runs counts those of all branches, and ComparedRuns those whose figures for the whole job were compared.
	Runs         int `json:"runs"`
	ComparedRuns int `json:"compared_runs"`
	// Searched says that enough runs were comparable for a step to show.
	Searched bool `json:"searched"`
	// Changes has the steps up that still stand: the job's in the order of time, and then the marks', the largest first.
	Changes  []Change `json:"changes"`
	Creeping []Creep  `json:"creeping"`
	// Flaky has the test that failed most often first.
	Flaky []Flaky `json:"flaky"`
	// Doubt says why there may be a step that does not show. It is also the first of the warnings.
	Doubt *string `json:"doubt"`
	// Warnings say what was left out, or compared apart.
	Warnings []string `json:"warnings"`
	// Setups describes each kind of runner and way of measuring.
	Setups []string `json:"setups"`
	// Timeline has the runs of Branch, the oldest first.
	Timeline []Run `json:"timeline"`
	// Trends has the job's own figures as they were compared.
	Trends []*Trend `json:"-"`
}

// Run is one run of a job, with all of its shards.
type Run struct {
	StartedAt *time.Time `json:"started_at"`
	Commit    *string    `json:"commit"`
	// Files names the report that counts for each shard.
	Files []string `json:"files"`
	// Setup is a position in the job's list.
	Setup int `json:"setup"`
	// The peaks and the duration are those of the highest shard. CPU adds up all shards.
	PeakMemoryBytes  *uint64        `json:"peak_memory_bytes"`
	PeakPrivateBytes *uint64        `json:"peak_private_bytes"`
	CPU              *report.Millis `json:"cpu_ms"`
	Duration         *report.Millis `json:"duration_ms"`
	// NewTests counts those that no earlier run has. It is 0 for the first run.
	NewTests int `json:"new_tests"`
	// LeftOut says why these figures were not compared, to follow the words "the run".
	LeftOut *string `json:"left_out"`
}

// Rise is how far a figure has risen.
type Rise struct {
	Figure Figure `json:"figure"`
	// Mark is nil for the whole job.
	Mark *string `json:"mark"`
	Kind string  `json:"kind,omitempty"`
	// Before and After are medians, in the figure's unit.
	Before float64 `json:"before"`
	After  float64 `json:"after"`
	// Trend is set for the job's figures, and for the first few of the marks'.
	Trend *Trend `json:"-"`
}

// Change is a step up.
type Change struct {
	Rise
	// Run is the first at the new level, and PreviousRun the last at the old one. Both are positions in the timeline.
	Run            int     `json:"run"`
	PreviousRun    int     `json:"previous_run"`
	Commit         *string `json:"commit"`
	PreviousCommit *string `json:"previous_commit"`
	// Exact is false if noise leaves it open whether the step came a run or two earlier or later.
	Exact bool `json:"exact"`
}

// Creep is a steady rise without a step.
type Creep struct {
	Rise
	// FirstRun and LastRun are positions in the timeline.
	FirstRun int `json:"first_run"`
	LastRun  int `json:"last_run"`
}

// Flaky is a test that has both failed and passed with the same code.
type Flaky struct {
	Mark string `json:"mark"`
	// Runs counts those that ran the test, and FlakyRuns those in which it had such a failure.
	Runs      int `json:"runs"`
	FlakyRuns int `json:"flaky_runs"`
	// Failures counts the tries that failed so. Of those, Starved were starved of CPU, and NotStarved were not.
	// For the rest it is unknown.
	Failures   int `json:"failures"`
	Starved    int `json:"starved"`
	NotStarved int `json:"not_starved"`
	// LastCommit and LastFile are those of the latest such failure.
	LastCommit *string `json:"last_commit"`
	LastFile   string  `json:"last_file"`
}

// Trend is a series for a chart.
type Trend struct {
	Figure Figure
	// Runs has the position in the timeline of each of Values.
	Runs   []int
	Values []float64
	Levels []Level
}

// Level is the median of a stretch of runs without a step, or the line that a creep follows.
type Level struct {
	FirstRun, LastRun int
	First, Last       float64
}

// WriteJSON writes a history as JSON.
func WriteJSON(w io.Writer, h *History) error { return text.WriteJSON(w, h) }

// orNil returns nil for an empty string, which is unknown.
func orNil(s string) *string {
	if s == "" {
		return nil
	}
	return &s
}
