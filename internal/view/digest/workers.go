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
	return text.Count(w.Count, "worker", "workers") + " " + EachWorker(w) + "; " + howManyFit(r)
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

// EachWorker returns "of 610 MiB and 1.2 CPUs each".
func EachWorker(w *report.Workers) string {
	words := "of " + text.Bytes(w.EachBytes)
	if w.EachCPUs != nil {
		words += " and " + cpus(*w.EachCPUs)
	}
	switch {
	case w.Uneven && len(w.HeaviestBytes) > 0 && slices.Max(w.HeaviestBytes) > w.EachBytes:
		return words + " on average, and up to " + text.Bytes(slices.Max(w.HeaviestBytes))
	case w.Count == 1:
		return words
	}
	return words + " each"
}

func howManyFit(r *report.Report) string {
	w, room, available := r.Workers, r.Host.RoomBytes, r.CPU.Available
	hasMemory, hasCPU := w.FitByMemory != nil && room != nil, w.FitByCPU != nil && available != nil
	switch {
	case hasMemory && *w.FitByMemory == 0:
		need := report.WithMargin(r.PeakWith(1))
		return "none fits: one needs " + text.Bytes(need) + " with a margin, and the job had " + text.Bytes(*room)
	case hasCPU && *w.FitByCPU == 0 && w.EachCPUs != nil:
		return "none fits without waiting: the job had " + cpus(*available)
	case !hasMemory && !hasCPU:
		return "how many fit is unknown, as the report lacks the job's free memory and its use of CPUs"
	case !hasMemory:
		return atMost(*w.FitByCPU) + " " + cpus(*available) + ", but the free memory is unknown"
	case !hasCPU:
		return atMost(*w.FitByMemory) + " in " + text.Bytes(*room) + ", but what they need of a CPU is unknown"
	}
	fit := min(*w.FitByMemory, *w.FitByCPU)
	words := text.Count(fit, "fits", "fit")
	if r.CutShort() != "" || r.Totals.OOMKilled > 0 || r.Job.UncountedWork() != "" {
		words = atMost(fit)
	}
	if fit < *w.FitByCPU {
		words += ", limited by " + text.Bytes(*room) + " of memory"
	} else {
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
