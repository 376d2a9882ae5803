package metrics

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/brood/brood/internal/report"
)

// timeCounters adds up how closed jobs have spent their time.
type timeCounters struct {
	cpu, wait, starved  prometheus.Counter
	wanted              prometheus.Histogram
	shortages, testRuns *prometheus.CounterVec
}

// noShortage labels a job that had the CPUs that it needed.
const noShortage = "none"

func (c *Counters) newTimeCounters() timeCounters {
	return timeCounters{
		cpu:     c.counter("brood_job_cpu_seconds_total", "The CPU time of closed jobs."),
		wait:    c.counter("brood_job_cpu_wait_seconds_total", "The time for which closed jobs' threads waited for a CPU."),
		starved: c.counter("brood_job_starved_seconds_total", "The wall time that closed jobs lost by waiting for a CPU."),
		wanted: c.histogram("brood_job_wanted_cpus", "The CPUs that closed jobs used or waited for, on average.",
			prometheus.ExponentialBuckets(0.25, 2, 10)), // Up to 128.
		shortages: c.vector("brood_job_cpu_shortages_total", "Closed jobs, by why they were short of CPU.", "cause",
			noShortage, string(report.OwnWork), string(report.Neighbours), string(report.Quota), string(report.Steal), unknown),
		testRuns: c.vector("brood_test_runs_total", "The tries of closed jobs' tests, by why they took as long as they did.",
			"pace", string(report.Starved), string(report.Busy), string(report.Waiting), unknown),
	}
}

func (c timeCounters) job(r *report.Report) {
	addSeconds(c.cpu, r.Totals.CPU)
	addSeconds(c.wait, r.Totals.CPUWait)
	addSeconds(c.starved, r.Totals.Starved)
	observe(c.wanted, r.CPU.Wanted)
	cause := labelOf(r.CPU.Cause)
	if r.CPU.Cause == nil && r.CPU.Unknown == "" && r.Totals.CPUWait != nil {
		cause = noShortage
	}
	c.shortages.WithLabelValues(cause).Inc()
	for i := range r.Marks {
		if r.Marks[i].Kind != report.TestMark {
			continue
		}
		for _, span := range r.Marks[i].Spans {
			if span.Outcome == nil || *span.Outcome != report.TestSkipped {
				c.testRuns.WithLabelValues(labelOf(span.Pace)).Inc()
			}
		}
	}
}

// addSeconds adds a time, unless it is unknown.
func addSeconds(counter prometheus.Counter, time *report.Millis) {
	if time != nil {
		counter.Add(max(time.Duration().Seconds(), 0)) // A counter panics at a negative value.
	}
}

func labelOf[S ~string](value *S) string {
	if value == nil {
		return unknown
	}
	return string(*value)
}
