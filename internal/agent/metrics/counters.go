// Package metrics exports the agent's metrics to Prometheus. No label's value comes from
// a user or a process, so the number of series is fixed and they reveal no secret.
package metrics

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/brood/brood/internal/agentapi"
	"github.com/brood/brood/internal/classify/browser"
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/track/model"
)

// Counters counts what happens in the agent. It is safe for concurrent use.
type Counters struct {
	collectors []prometheus.Collector

	exits, crashes, oomKills                  [browser.Roles]prometheus.Counter
	jobs, jobMethods, reaped, refusals        *prometheus.CounterVec
	jobLeaks, storageFailures, droppedReaders prometheus.Counter
	memoryPeaks, privatePeaks, sharedPeaks    prometheus.Histogram
	lowerEnds, upperEnds                      prometheus.Histogram
	times                                     timeCounters
}

// NewCounters creates every series at zero, so that Prometheus sees the first increase of each.
func NewCounters() *Counters {
	c := new(Counters)
	c.exits = c.byRole("brood_exits_total", "Processes that have ended.")
	c.crashes = c.byRole("brood_crashes_total",
		"Members of browsers ended by a fault, and processes ended by the OOM killer.")
	c.oomKills = c.byRole("brood_oom_kills_total", "Processes ended by the OOM killer.")
	c.jobs = c.vector("brood_jobs_total", "Jobs that were closed.", "evidence", "complete", "incomplete")
	c.reaped = c.vector("brood_reaped_trees_total", "Leaked trees that --reap tried to end.", "outcome",
		string(report.Ended), string(report.Survived), string(report.Spared))
	c.refusals = c.vector("brood_refusals_total", "Requests and connections that were refused.",
		"code", string(agentapi.TooMany))
	c.jobLeaks = c.counter("brood_job_leaked_processes_total", "Processes that outlived their jobs.")
	c.storageFailures = c.counter("brood_storage_failures_total", "Reports that could not be written.")
	c.droppedReaders = c.counter("brood_dropped_readers_total", "Readers of the exit stream that fell too far behind.")
	c.jobMethods = c.vector("brood_measured_jobs_total", "Closed jobs, by how their peak of memory was measured.",
		"memory", string(report.Counted), string(report.Sampled), unknown)
	c.memoryPeaks = c.sizeHistogram("brood_job_peak_memory_bytes",
		"The peaks of closed jobs, in private and shared memory at one instant.")
	c.lowerEnds = c.sizeHistogram("brood_job_peak_memory_lower_bytes", "What closed jobs certainly held at one instant.")
	c.upperEnds = c.sizeHistogram("brood_job_peak_memory_upper_bytes",
		"What closed jobs cannot have exceeded. A job whose peak has no upper end is left out.")
	c.privatePeaks = c.sizeHistogram("brood_job_peak_private_bytes", "The private peaks of closed jobs.")
	c.sharedPeaks = c.sizeHistogram("brood_job_peak_shared_bytes", "The peaks of closed jobs in shared memory.")
	c.times = c.newTimeCounters()
	return c
}

// unknown is a label's value where the report has none.
const unknown = "unknown"

func (c *Counters) sizeHistogram(name, help string) prometheus.Histogram {
	return c.histogram(name, help, prometheus.ExponentialBuckets(16<<20, 2, 13)) // From 16 MiB to 64 GiB.
}

func (c *Counters) histogram(name, help string, buckets []float64) prometheus.Histogram {
	histogram := prometheus.NewHistogram(prometheus.HistogramOpts{Name: name, Help: help, Buckets: buckets})
	c.collectors = append(c.collectors, histogram)
	return histogram
}

func (c *Counters) counter(name, help string) prometheus.Counter {
	counter := prometheus.NewCounter(prometheus.CounterOpts{Name: name, Help: help})
	c.collectors = append(c.collectors, counter)
	return counter
}

func (c *Counters) vector(name, help, label string, values ...string) *prometheus.CounterVec {
	vector := prometheus.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, []string{label})
	for _, value := range values {
		vector.WithLabelValues(value)
	}
	c.collectors = append(c.collectors, vector)
	return vector
}

func (c *Counters) byRole(name, help string) (byRole [browser.Roles]prometheus.Counter) {
	vector := c.vector(name, help, "role")
	for role := range byRole {
		byRole[role] = vector.WithLabelValues(roleLabel(role))
	}
	return byRole
}

func roleLabel(role int) string { return browser.Role(role).Label() }

// Exit counts the end of a process.
func (c *Counters) Exit(p *model.Process) {
	c.exits[p.Role].Inc()
	if p.Crashed {
		c.crashes[p.Role].Inc()
	}
	if p.Exit.OOMKilled {
		c.oomKills[p.Role].Inc()
	}
}

// Job counts a job that was closed.
func (c *Counters) Job(r *report.Report) {
	evidence := "incomplete"
	if r.Evidence.Complete {
		evidence = "complete"
	}
	c.jobs.WithLabelValues(evidence).Inc()
	c.jobLeaks.Add(float64(r.Totals.Leaked))
	method := unknown
	if r.HasMemory() {
		method = string(r.Resolution.Memory)
	}
	c.jobMethods.WithLabelValues(method).Inc()
	observe(c.memoryPeaks, r.Totals.PeakMemoryBytes)
	if peak := r.PeakRange(); peak != nil {
		observe(c.lowerEnds, &peak.Lower)
		observe(c.upperEnds, peak.Upper)
	}
	observe(c.privatePeaks, r.Totals.PeakPrivateBytes)
	observe(c.sharedPeaks, r.Totals.PeakSharedBytes)
	c.times.job(r)
}

// observe records a figure, unless it is unknown.
func observe[N uint64 | float64](histogram prometheus.Histogram, figure *N) {
	if figure != nil {
		histogram.Observe(float64(*figure))
	}
}

// Reaped counts a tree that the reaper tried to end.
func (c *Counters) Reaped(outcome report.Outcome) { c.reaped.WithLabelValues(string(outcome)).Inc() }

// Refusal counts a request that got an error.
func (c *Counters) Refusal(code agentapi.Code) { c.refusals.WithLabelValues(string(code)).Inc() }

// StorageFailure counts a report that could not be written.
func (c *Counters) StorageFailure() { c.storageFailures.Inc() }

// DroppedReader counts a reader of exits that was too slow.
func (c *Counters) DroppedReader() { c.droppedReaders.Inc() }
