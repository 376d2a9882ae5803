package digest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/brood/brood/internal/report/history"
	"github.com/brood/brood/internal/text"
)

// JobHistory is what views say of one job's history. Its words are not escaped.
type JobHistory struct {
	*history.Job
	// Title is the name, with the project if another job has the same name.
	Title string
	// Steps has those of the whole job first, each followed by those of tests at the same run.
	Steps, Creeps []Rise
}

// JobHistories returns the jobs in their order.
func JobHistories(h *history.History) []JobHistory {
	names := map[string]int{}
	for _, job := range h.Jobs {
		names[job.Name]++
	}
	jobs := make([]JobHistory, len(h.Jobs))
	for i, job := range h.Jobs {
		jobs[i] = JobHistory{Job: job, Title: job.Name, Steps: steps(job), Creeps: creeps(job)}
		if names[job.Name] > 1 && job.Project != nil {
			jobs[i].Title += " in " + *job.Project
		}
	}
	return jobs
}

// HasFindings reports whether anything has risen, or is flaky.
func (j JobHistory) HasFindings() bool { return len(j.Steps)+len(j.Creeps)+len(j.Flaky) > 0 }

// Extent says which runs there are: "30 runs on main, 2026-01-02 to 2026-01-09".
func (j JobHistory) Extent() string {
	words := text.Count(len(j.Timeline), "run", "runs")
	if j.Branch != nil {
		words += " on " + *j.Branch
	}
	var days []string
	for _, run := range j.Timeline {
		if run.StartedAt != nil {
			days = append(days[:min(len(days), 1)], run.StartedAt.Format(time.DateOnly))
		}
	}
	if days = slices.Compact(days); len(days) > 0 {
		words += ", " + strings.Join(days, " to ")
	}
	return words
}

// Calm says why a job has no steps to show, or is empty if it has some.
func (j JobHistory) Calm() string {
	switch {
	case !j.Searched:
		return fmt.Sprintf("too few comparable runs to tell a step from noise, which takes %d", history.MinRuns)
	case len(j.Steps)+len(j.Creeps) == 0:
		return "no lasting rise of memory or time"
	}
	return ""
}

// HistoryHeadline gives the most important finding, and counts the others.
func HistoryHeadline(jobs []JobHistory) string {
	if len(jobs) == 0 {
		return "no report could be read"
	}
	var stepCount, creepCount, flakyCount, unsearched int
	for _, job := range jobs {
		stepCount += len(job.Steps)
		creepCount += len(job.Creeps)
		flakyCount += len(job.Flaky)
		if !job.Searched {
			unsearched++
		}
	}
	var lead string
	switch first := jobs[0]; {
	case stepCount > 0:
		lead = first.Steps[0].sentence("stepped up", first.Title, len(jobs) > 1)
	case creepCount > 0:
		lead = first.Creeps[0].sentence("crept up", first.Title, len(jobs) > 1)
	case unsearched == len(jobs):
		lead = first.Calm()
	case len(jobs) == 1:
		lead = first.Calm() + " in " + text.Count(len(first.Timeline), "run", "runs")
	default:
		lead = "no lasting rise of memory or time in " + text.Count(len(jobs)-unsearched, "job", "jobs")
		if unsearched > 0 {
			lead += "; " + text.Count(unsearched, "has", "have") + " too few runs to tell"
		}
	}
	i := slices.IndexFunc(jobs, func(j JobHistory) bool { return j.Doubt != nil })
	if i >= 0 && stepCount+creepCount == 0 {
		lead += ", but " + when(len(jobs) > 1, `in job "`+jobs[i].Title+`" `) + *jobs[i].Doubt
	}
	if flakyCount > 0 {
		lead += "; " + text.Count(flakyCount, "test is", "tests are") + " flaky"
	}
	return lead
}

// HistoryBasis says what was read.
func HistoryBasis(h *history.History) string {
	words := text.Count(h.Reports, "report", "reports") + " of " + text.Count(len(h.Jobs), "job", "jobs")
	if h.Copies > 0 {
		words += ", without " + text.Count(h.Copies, "copy", "copies")
	}
	return words
}

// StarvedFailures says whether a flaky test was starved of CPU when it failed.
func StarvedFailures(f history.Flaky) string {
	unknown := f.Failures - f.Starved - f.NotStarved
	switch f.Failures {
	case f.Starved:
		return "starved when it failed"
	case f.NotStarved:
		return "not starved when it failed"
	case unknown:
		return "unknown whether it was starved"
	}
	words := fmt.Sprintf("starved in %s of %s failures", text.Number(f.Starved), text.Number(f.Failures))
	if unknown > 0 {
		words += ", unknown for " + text.Number(unknown)
	}
	return words
}

// FlakyRuns returns "3 of 30".
func FlakyRuns(f history.Flaky) string {
	return text.Number(f.FlakyRuns) + " of " + text.Number(f.Runs)
}

// LastFailure says where to look at a flaky test's latest failure.
func LastFailure(f history.Flaky) string {
	if f.LastCommit == nil {
		return f.LastFile
	}
	return ShortCommit(*f.LastCommit) + " in " + f.LastFile
}

// ShortCommit shortens a hash as git does, and leaves any other name whole.
func ShortCommit(commit string) string {
	const hashDigits, shortDigits = 40, 7
	if len(commit) >= hashDigits && strings.Trim(commit, "0123456789abcdef") == "" {
		return commit[:shortDigits]
	}
	return commit
}

// RunName names a run by its commit, or else by its first file.
func RunName(run history.Run) string { return ShortCommit(*cmp.Or(run.Commit, &run.Files[0])) }
