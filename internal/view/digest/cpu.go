package digest

import (
	"strconv"
	"strings"

	"github.com/brood/brood/internal/report"
)

// whyShort returns a clause with the cause of a shortage and the figures that show it. job is what to call the job.
func whyShort(r *report.Report, job string) string {
	cpu := r.CPU
	switch {
	case cpu.Cause == nil && cpu.Unknown != "":
		return " (the cause is unknown: " + cpu.Unknown + ")"
	case cpu.Cause == nil:
		return ""
	}
	switch *cpu.Cause {
	case report.OwnWork:
		if wanted := wantedOver(r, cpu.Available); wanted != "" {
			return ": " + job + " wanted " + wanted + " and had " + cpuNumber(*cpu.Available)
		}
		return ": " + job + " had more work than CPUs"
	case report.Neighbours:
		if cpu.Neighbours == nil || cpu.Available == nil || *cpu.Neighbours > *cpu.Available {
			return ": processes outside the job used its CPUs"
		}
		words := ": processes outside the job used " + cpuNumber(*cpu.Neighbours) + " of its " + cpus(*cpu.Available)
		if cpu.Wanted != nil && exceeds(*cpu.Wanted, *cpu.Available) {
			words += ", and it wanted " + cpuNumber(*cpu.Wanted) // So it would be short without them too.
		}
		return words
	case report.Quota:
		if wanted := wantedOver(r, cpu.Quota); wanted != "" {
			return ": " + job + " wanted " + wanted + ", and its quota is " + cpuNumber(*cpu.Quota)
		}
		if cpu.Quota != nil {
			return ": " + job + " ran into its quota of " + cpus(*cpu.Quota)
		}
		return ": " + job + " ran into its CPU quota"
	case report.Steal:
		words := ": the hypervisor ran other machines on the job's CPUs"
		if cpu.Used != nil && cpu.Wanted != nil {
			words += ", so it got " + cpuNumber(*cpu.Used) + " of the " + cpuNumber(*cpu.Wanted) + " that it wanted"
		}
		return words
	}
	return ""
}

// wantedOver returns how many CPUs the job wanted, if that is more than it had. The average
// of a job that was short for a while only does not show that, so its busiest moment stands in.
func wantedOver(r *report.Report, had *float64) string {
	if had == nil {
		return ""
	}
	if average := r.CPU.Wanted; average != nil && exceeds(*average, *had) {
		return cpus(*average)
	}
	var most float64
	for _, s := range r.CPUTimeline {
		if s.Waiting != nil {
			most = max(most, s.Used+*s.Waiting)
		}
	}
	if exceeds(most, *had) {
		return "up to " + cpus(most)
	}
	return ""
}

// exceeds reports whether a reader would see that one number of CPUs is more than another.
func exceeds(wanted, had float64) bool { return wanted > had && cpuNumber(wanted) != cpuNumber(had) }

// CPUUse returns words to follow the job's CPU time: "used 0.59 of 2 CPUs on average, and wanted 1.6".
// It is empty if the use is unknown, or the job too brief for an average. It holds no text from the report.
func CPUUse(r *report.Report) string {
	cpu := r.CPU
	if cpu.Used == nil || r.Job.Duration < minSlow {
		return ""
	}
	words := "used " + cpus(*cpu.Used)
	if cpu.Available != nil {
		words = "used " + cpuNumber(*cpu.Used) + " of " + cpus(*cpu.Available)
	}
	words += " on average"
	if cpu.Wanted != nil && cpuNumber(*cpu.Wanted) != cpuNumber(*cpu.Used) {
		words += ", and wanted " + cpuNumber(*cpu.Wanted)
	}
	return words
}

func cpus(n float64) string {
	if number := cpuNumber(n); number != "1" {
		return number + " CPUs"
	}
	return "1 CPU"
}

// cpuNumber rounds a number of CPUs to the digits that matter: "0.25", "1.6", "2".
func cpuNumber(n float64) string {
	decimals := 1
	switch {
	case n > 0 && n < 0.005:
		return "under 0.01"
	case n < 1:
		decimals = 2
	}
	return strings.TrimSuffix(strings.TrimRight(strconv.FormatFloat(n, 'f', decimals, 64), "0"), ".")
}
