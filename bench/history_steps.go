package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/history"
)

const runsInSeries = 30

// plantedSteps has the first run with 10% more memory, and the first with 25% more CPU time, all of it in
// one of the job's steps. 0 is none.
type plantedSteps struct{ memory, cpu int }

// stepsInRuns runs a real job in series, one run after another, so that they have the machine's drift too.
func stepsInRuns(e *env) ([]figure, error) {
	random := rand.New(rand.NewPCG(uint64(e.round), 0))
	somewhere := func() int { return 5 + random.IntN(runsInSeries-9) }
	var foundMemory, foundCPU, foundPart, foundEven, falseSteps int
	var memoryNoise, cpuNoise []float64
	changed, unchanged := e.sized(10), e.sized(20)
	for n := range changed + unchanged {
		var planted plantedSteps
		if n%3 == 0 && n/3 < changed {
			planted = plantedSteps{memory: somewhere(), cpu: somewhere()}
		}
		name := fmt.Sprintf("series-%d-%d-memory-%d-cpu-%d", e.round, n, planted.memory, planted.cpu)
		job, reports, err := e.runSeries(name, planted)
		if err != nil {
			return nil, err
		}
		if planted == (plantedSteps{}) {
			falseSteps += runsWithSteps(job) + len(job.Creeping)
			memoryNoise = append(memoryNoise, noise(job, func(r history.Run) float64 { return float64(*r.PeakMemoryBytes) }))
			cpuNoise = append(cpuNoise, noise(job, func(r history.Run) float64 { return float64(*r.CPU) }))
			at := somewhere()
			foundEven += stepsAt(slowedFrom(reports, at), history.CPU, at)
			continue
		}
		foundMemory += stepsAt(job, history.PeakMemory, planted.memory)
		foundCPU += stepsAt(job, history.CPU, planted.cpu)
		if slices.ContainsFunc(job.Changes, func(c history.Change) bool {
			return c.Mark != nil && c.Figure == history.CPU && c.Run == planted.cpu
		}) {
			foundPart++
		}
	}
	return []figure{
		percent("steps of 10% in memory, found at their commit", foundMemory, changed).atLeast(90),
		percent("steps of 25% in CPU time, found at their commit", foundCPU, changed).atLeast(90),
		percent("the same, found in the part of the job that has them", foundPart, changed),
		percent("steps of 25% in all parts alike, found at their commit", foundEven, unchanged),
		count("false steps and creeps in 20 unchanged series, of the job or its steps", falseSteps).atMost(1),
		{Label: "standard deviation of the peak", Unit: "%", Value: median(memoryNoise)},
		{Label: "standard deviation of the CPU time", Unit: "%", Value: median(cpuNoise)},
	}, nil
}

func (e *env) runSeries(name string, planted plantedSteps) (_ *history.Job, reports []*report.Report, err error) {
	dir := filepath.Join(cmp.Or(e.keep, e.scratch), name)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, nil, err
	}
	var peaks, cpuTimes []float64
	var extraBytes, extraCPU float64
	for run := range runsInSeries {
		if run > 0 && run == planted.memory {
			extraBytes = math.Round(0.10 * median(peaks))
		}
		if run > 0 && run == planted.cpu {
			extraCPU = 0.25 * median(cpuTimes)
		}
		id := strconv.Itoa(run)
		path := filepath.Join(dir, id+".json")
		ci := []string{"env", "GITHUB_ACTIONS=true", "GITHUB_JOB=records", "GITHUB_RUN_ID=" + id, "GITHUB_SHA=" + id}
		job := []string{"node", "bench/work/records.js", e.binary, fmt.Sprintf("%.0f", extraBytes), fmt.Sprint(extraCPU)}
		if err := e.execute(slices.Concat(ci, e.brood("run", "--source", "bpf", "--json", path, "--"), job)...); err != nil {
			return nil, nil, err
		}
		r, err := report.Load(path)
		if err != nil {
			return nil, nil, err
		}
		reports = append(reports, r)
		peaks = append(peaks, float64(*r.Totals.PeakMemoryBytes))
		cpuTimes = append(cpuTimes, float64(*r.Totals.CPU))
	}
	output, _, err := e.timed(e.brood("history", dir, "--quiet", "--json", "-")...)
	if err != nil {
		return nil, nil, err
	}
	job, err := onlyJob(output, runsInSeries)
	return job, reports, err
}

// slowedFrom returns the history of a series in which all CPU times are 25% higher from a run on. That is the hardest
// step to find, as it looks like a slower runner.
func slowedFrom(reports []*report.Report, first int) *history.Job {
	var collector history.Collector
	for run, r := range reports {
		if run >= first {
			*r.Totals.CPU *= 1.25
			for _, m := range r.Marks {
				*m.CPU *= 1.25
			}
		}
		collector.Add("", r)
	}
	return collector.History("", nil).Jobs[0]
}

// onlyJob returns the job of a history, which must have compared all of its runs.
func onlyJob(document []byte, runs int) (*history.Job, error) {
	var h history.History
	if err := json.Unmarshal(document, &h); err != nil {
		return nil, err
	}
	if len(h.Jobs) != 1 || h.Jobs[0].ComparedRuns != runs {
		return nil, fmt.Errorf("the history is not of one job with %d compared runs: %.2000s", runs, document)
	}
	return h.Jobs[0], nil
}

// runsWithSteps counts a step once, however many figures show it.
func runsWithSteps(job *history.Job) int {
	runs := map[int]bool{}
	for _, change := range job.Changes {
		runs[change.Run] = true
	}
	return len(runs)
}

// stepsAt counts the whole job's steps of a figure at a run.
func stepsAt(job *history.Job, figure history.Figure, run int) (count int) {
	for _, change := range job.Changes {
		if change.Mark == nil && change.Figure == figure && *change.Commit == strconv.Itoa(run) {
			count++
		}
	}
	return count
}

// noise returns a figure's standard deviation, in percent of its mean.
func noise(job *history.Job, figure func(history.Run) float64) float64 {
	var sum, squares float64
	for _, run := range job.Timeline {
		sum += figure(run)
		squares += figure(run) * figure(run)
	}
	n := float64(len(job.Timeline))
	return 100 * math.Sqrt((squares-sum*sum/n)/(n-1)) / (sum / n)
}
