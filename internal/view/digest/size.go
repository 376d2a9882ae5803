package digest

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"github.com/brood/brood/internal/report/sizing"
	"github.com/brood/brood/internal/text"
)

// SizeRow is one figure of an advice, with the words that explain it.
type SizeRow struct{ Label, Figure, Words string }

// SizeHeadline returns the answer: what the job needs, or how it fits the runner.
func SizeHeadline(a *sizing.Advice) string {
	f := a.Runner
	if f == nil {
		return whatIsNeeded(a)
	}
	runner := resources(f.MemoryBytes, f.CPUs)
	isKnown := (f.MemoryBytes == nil || a.MemoryBytes != nil) && (f.CPUs == nil || a.CPUs != nil)
	switch {
	case f.IsTooSmall():
		subject := "the job"
		if a.Heaviest != nil {
			subject = "one worker"
		}
		return fmt.Sprintf("a runner with %s is too small for %s: it lacks %s%s",
			runner, subject, when(a.LowerBound, "at least "), resources(f.LacksMemoryBytes, f.LacksCPUs))
	case a.Workers != nil && *f.LimitedBy == sizing.ByWork:
		return "use " + text.Count(*a.Workers, "worker", "workers") + " on " + runner + ": more would not help"
	case a.Workers != nil:
		limit := map[sizing.Limit]string{sizing.ByMemory: "memory", sizing.ByCPU: "CPU"}[*f.LimitedBy]
		return when(a.LowerBound, "at most ") + text.Count(*a.Workers, "worker fits", "workers fit") + " " + runner +
			when(f.MemoryBytes != nil && f.CPUs != nil, ", limited by "+limit)
	case f.ByMemory != nil:
		return "at most " + text.Count(*f.ByMemory, "worker fits", "workers fit") + " " + resources(f.MemoryBytes, nil) +
			"; how many fit " + resources(nil, f.CPUs) + " is unknown"
	case a.Heaviest != nil:
		return "how many workers fit " + runner + " is unknown"
	case !isKnown && f.MemoryBytes != nil && a.MemoryBytes != nil:
		return theJobFits(a) + resources(f.MemoryBytes, nil) + "; whether it fits " + resources(nil, f.CPUs) + " is unknown"
	case !isKnown:
		return "whether the job fits " + runner + " is unknown"
	}
	if f.CPUs != nil && float64(*a.CPUs) > math.Ceil(*f.CPUs) {
		return theJobFits(a) + runner + ", but would be faster on " + cpus(float64(*a.CPUs))
	}
	return theJobFits(a) + runner
}

func theJobFits(a *sizing.Advice) string {
	subject := "the job"
	if len(a.Jobs) > 0 {
		subject = "each job"
	}
	if a.LowerBound {
		return subject + " may fit "
	}
	return subject + " fits "
}

// SizeOfJobs returns a row for each of several jobs, up to a limit.
func SizeOfJobs(a *sizing.Advice, limit int) (rows []SizeRow) {
	for i, job := range a.Jobs {
		if i == limit {
			return append(rows, SizeRow{Words: "and " + text.Number(len(a.Jobs)-limit) + " more, which --json lists"})
		}
		words := job.Name
		if job.CPUs != nil {
			words += ", with " + cpus(float64(*job.CPUs))
		}
		if job.Workers != nil {
			words += " for " + text.Count(*job.Workers, "worker", "workers")
		}
		words += when(job.LowerBound, "; it may need more")
		if job.Runner != nil {
			words = job.Name + ": " + SizeHeadline(job.Advice)
		}
		rows = append(rows, SizeRow{when(i == 0, "By job"), text.MaybeBytes(job.MemoryBytes), words})
	}
	return rows
}

func whatIsNeeded(a *sizing.Advice) string {
	var whole *float64
	if a.CPUs != nil {
		whole = new(float64(*a.CPUs))
	}
	needed := resources(a.MemoryBytes, whole)
	if needed == "" {
		return "what the job needs is unknown"
	}
	subject := "the job"
	if len(a.Jobs) > 0 {
		subject = "a runner for any of the " + text.Number(len(a.Jobs)) + " jobs"
	}
	words := subject + " needs " + when(a.LowerBound, "at least ") + needed
	if a.Workers != nil {
		words += " for " + text.Count(*a.Workers, "worker", "workers")
	}
	return words
}

// resources returns "2 CPUs and 4.00 GiB of memory", without a figure that is nil.
func resources(memory *uint64, count *float64) string {
	var parts []string
	if count != nil {
		parts = append(parts, cpus(*count))
	}
	if memory != nil {
		parts = append(parts, text.Bytes(*memory)+" of memory")
	}
	return strings.Join(parts, " and ")
}

func when(condition bool, words string) string {
	if !condition {
		return ""
	}
	return words
}

// SizeRows returns the memory, the CPUs and the workers.
func SizeRows(a *sizing.Advice) []SizeRow { return []SizeRow{memoryRow(a), cpusRow(a), workersRow(a)} }

func memoryRow(a *sizing.Advice) SizeRow {
	if a.MemoryBytes == nil {
		return SizeRow{Label: "Memory", Figure: "unknown"}
	}
	peak := "a peak of " + text.Bytes(*a.PeakMemoryBytes)
	if f := a.Runner; f != nil && a.MeasuredBytes == nil && cmp.Or(a.Workers, f.ByMemory) != nil {
		peak = "a predicted peak of " + text.Bytes(*a.PeakMemoryBytes) +
			" with " + text.Count(max(*cmp.Or(a.Workers, f.ByMemory), 1), "worker", "workers")
	}
	if a.Reports > 1 {
		peak += ", the highest of " + text.Number(a.Reports) + " reports"
	}
	words := fmt.Sprintf("%s, and a margin of %d%%", peak, a.MarginPercent)
	if measured := a.MeasuredBytes; measured != nil && text.Bytes(*measured) != text.Bytes(*a.PeakMemoryBytes) {
		words += "; that peak is the measured " + text.Bytes(*measured) + ", raised for its possible error" +
			when(a.Heaviest != nil && a.Heaviest.Count > 1, " and for workers that peak together")
	}
	return SizeRow{"Memory", text.Bytes(*a.MemoryBytes), words}
}

func cpusRow(a *sizing.Advice) SizeRow {
	if a.CPUs == nil {
		return SizeRow{Label: "CPUs", Figure: "unknown"}
	}
	count, busy := float64(*a.CPUs), *a.BusyCPUs
	words := "with CPUs to spare, it would keep " + when(a.FilledCPUs, "at least ") + cpuNumber(busy) + " busy"
	if f := a.Runner; f != nil && f.LacksCPUs != nil {
		least := *f.CPUs + *f.LacksCPUs
		return SizeRow{"CPUs", cpuNumber(least), "with fewer it would be starved; " + words}
	} else if f != nil && f.CPUs != nil {
		count = min(count, *f.CPUs)
	}
	switch {
	case busy > count && cpuNumber(busy) != cpuNumber(count):
		words += ", so on " + cpuNumber(count) + " it takes " + when(busy <= 1.25*count, "a little ") + "longer"
	case a.WasStarved:
		words += "; where it ran, it waited for them"
	}
	return SizeRow{"CPUs", cpuNumber(count), words}
}

func workersRow(a *sizing.Advice) SizeRow {
	row := SizeRow{Label: "Workers", Figure: "unknown"}
	if a.Heaviest == nil {
		row.Words = "none were seen; tests that run in one process need an adapter from brood init"
		return row
	}
	if a.Workers != nil {
		row.Figure = text.Number(*a.Workers)
	}
	clauses := []string{"one takes " + workerNeeds(a.Heaviest, a.FilledCPUs) + unevenness(a.Heaviest)}
	if f := a.Runner; f != nil && a.Workers != nil && *a.Workers > 0 && *f.LimitedBy != sizing.ByWork {
		if f.ByMemory != nil && *f.ByMemory > *a.Workers {
			clauses = append(clauses, "there is enough memory for "+roughly(*f.ByMemory, *a.Workers))
		}
		if f.ByCPU != nil && *f.ByCPU > *a.Workers {
			clauses = append(clauses, "there are enough CPUs for "+roughly(*f.ByCPU, *a.Workers))
		}
	}
	if useful := a.UsefulWorkers; useful != nil && (a.Runner == nil || !a.Runner.IsTooSmall()) {
		clauses = append(clauses, "more than "+text.Number(*useful)+" would only wait for the longest file or test")
	}
	row.Words = strings.Join(clauses, "; ")
	return row
}

func roughly(fit, workers int) string {
	if fit > plenty(workers) {
		return "far more"
	}
	return text.Number(fit)
}
