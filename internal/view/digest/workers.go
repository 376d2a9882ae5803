package digest

import (
	"cmp"
	"slices"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/text"
)

// Workers returns "3 workers of 610 MiB and 1.2 CPUs each; 2 fit, limited by the job's 2 CPUs". It says why if a
// figure is unknown, and is empty if the job has no workers. It holds no text from the report.
func Workers(r *report.Report) string {
	w := r.Workers
	if w == nil {
		return WhyNoWorkers(r)
	}
	return text.Count(w.Count, "worker", "workers") + " of " + workerNeeds(w, r.WorkersFilledCPUs()) +
		cmp.Or(unevenness(w), when(w.Count != 1, " each")) + "; " + howManyFit(r)
}

// WhyNoWorkers is empty unless the job seems to have workers, and the report has no figures for them.
func WhyNoWorkers(r *report.Report) string {
	switch r.WorkersUnknown {
	case "":
		return ""
	case report.MixedWorkers:
		return "no figure, as the steps that ran side by side are those of different programs"
	case report.UnseenWorkers:
		return "no figure, as their memory was not seen"
	}
	return "no figure"
}

// workerNeeds returns "610 MiB and 1.2 CPUs".
func workerNeeds(w *report.Workers, filledCPUs bool) string {
	words := text.Bytes(w.EachBytes)
	if heaviestWorker(w) < minNotableBytes {
		words = "hardly any memory"
	}
	if w.EachCPUs != nil {
		words += " and " + when(filledCPUs, "at least ") + cpus(*w.EachCPUs)
	}
	return words
}

func heaviestWorker(w *report.Workers) uint64 {
	return slices.Max(append([]uint64{w.EachBytes}, w.HeaviestBytes...))
}

// unevenness returns what follows workerNeeds if the workers differ, or "".
func unevenness(w *report.Workers) string {
	heaviest := heaviestWorker(w)
	return when(w.Uneven && heaviest > w.EachBytes && heaviest >= minNotableBytes,
		" on average, and up to "+text.Bytes(heaviest))
}

// plenty returns a number of workers that nobody would run in place of so many.
func plenty(workers int) int { return max(100, 4*workers) }

func howManyFit(r *report.Report) string {
	w, room, available := r.Workers, r.Host.RoomBytes, r.CPU.Available
	hasMemory, hasCPU := w.FitByMemory != nil && room != nil, w.FitByCPU != nil && available != nil
	many := plenty(max(w.Count, int(*cmp.Or(available, new(0.0)))))
	switch {
	case hasMemory && *w.FitByMemory == 0:
		need := report.WithMargin(r.PeakWith(1))
		return "none fits: one needs " + text.Bytes(need) + " with a margin, and the job had " + text.Bytes(*room)
	case hasCPU && *w.FitByCPU == 0 && w.EachCPUs != nil:
		return "none fits without waiting: the job had " + cpus(*available)
	case !hasMemory && !hasCPU:
		return "how many fit is unknown, as the report lacks the job's free memory and its use of CPUs"
	case !hasMemory && *w.FitByCPU > many:
		return "the CPUs are no limit, but the free memory is unknown"
	case !hasMemory:
		return atMost(*w.FitByCPU) + " " + cpus(*available) + ", but the free memory is unknown"
	case !hasCPU && *w.FitByMemory > many:
		return "memory is no limit, but what they need of a CPU is unknown"
	case !hasCPU:
		return atMost(*w.FitByMemory) + " in " + text.Bytes(*room) + ", but what they need of a CPU is unknown"
	}
	fit := min(*w.FitByMemory, *w.FitByCPU)
	words := text.Count(fit, "fits", "fit")
	if r.CutShort() != "" || r.Totals.OOMKilled > 0 || r.Job.UncountedWork() != "" {
		words = atMost(fit)
	}
	switch {
	case fit > many:
		words = "neither memory nor CPUs limit them"
	case fit < *w.FitByCPU:
		words += ", limited by " + text.Bytes(*room) + " of memory"
	default:
		words += ", limited by " + cpus(*available)
		if cause := *cmp.Or(r.CPU.Cause, new(report.OwnWork)); cause == report.Neighbours || cause == report.Steal {
			words += ", if nothing else runs there"
		}
	}
	if useful := r.UsefulWorkers(); useful != nil && *useful < fit {
		words += ", but more than " + text.Number(*useful) + " would not help"
	}
	return words
}

func atMost(fit int) string { return "at most " + text.Count(fit, "fits", "fit") }
