// Package metrics is the agent's face to Prometheus. No label's value comes
// from a user or a process, so their number is fixed and they tell no secret.
package metrics

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/brood/brood/internal/agentapi"
	"github.com/brood/brood/internal/classify/browser"
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/track/model"
)

// Tally counts what happens in the agent. It is safe for concurrent use.
type Tally struct {
	collectors []prometheus.Collector

	exits, crashes, oomKills               [browser.Roles]prometheus.Counter
	jobs, reaped, refusals                 *prometheus.CounterVec
	jobLeaks                               prometheus.Counter
	storageFailures, droppedReaders        prometheus.Counter
	jobMethods                             *prometheus.CounterVec
	memoryPeaks, privatePeaks, sharedPeaks prometheus.Histogram
}

// NewTally returns one whose series exist from the start, so that the first
// increase of each shows.
func NewTally() *Tally {
	t := new(Tally)
	t.exits = t.byRole("brood_exits_total", "Processes that have ended.")
	t.crashes = t.byRole("brood_crashes_total", "Members of browsers ended by a fault, and processes ended by the OOM killer.")
	t.oomKills = t.byRole("brood_oom_kills_total", "Processes ended by the OOM killer.")
	t.jobs = t.labelled("brood_jobs_total", "Jobs that were closed.", "evidence", "complete", "incomplete")
	t.reaped = t.labelled("brood_reaped_trees_total", "Leaked trees that --reap set out to end.", "outcome",
		string(report.Ended), string(report.Survived), string(report.Spared))
	t.refusals = t.labelled("brood_refusals_total", "Requests and connections that were refused.", "code", string(agentapi.TooMany))
	t.jobLeaks = t.plain("brood_job_leaked_processes_total", "Processes that outlived their jobs.")
	t.storageFailures = t.plain("brood_storage_failures_total", "Reports that could not be written.")
	t.droppedReaders = t.plain("brood_dropped_readers_total", "Readers of the exit stream that fell too far behind.")
	t.jobMethods = t.labelled("brood_measured_jobs_total", "Closed jobs, by how their peak of memory was measured.", "memory",
		string(report.Counted), string(report.Sampled), unknownMethod)
	t.memoryPeaks = t.sizes("brood_job_peak_memory_bytes", "The peaks of closed jobs, in private and shared memory at one instant.")
	t.privatePeaks = t.sizes("brood_job_peak_private_bytes", "The private peaks of closed jobs.")
	t.sharedPeaks = t.sizes("brood_job_peak_shared_bytes", "The peaks of closed jobs in shared memory.")
	return t
}

// unknownMethod labels a job that has no peak of memory.
const unknownMethod = "unknown"

func (t *Tally) sizes(name, help string) prometheus.Histogram {
	histogram := prometheus.NewHistogram(prometheus.HistogramOpts{Name: name, Help: help, Buckets: prometheus.ExponentialBuckets(16<<20, 2, 13)})
	t.collectors = append(t.collectors, histogram)
	return histogram
}

func (t *Tally) plain(name, help string) prometheus.Counter {
	counter := prometheus.NewCounter(prometheus.CounterOpts{Name: name, Help: help})
	t.collectors = append(t.collectors, counter)
	return counter
}

func (t *Tally) labelled(name, help, label string, values ...string) *prometheus.CounterVec {
	vector := prometheus.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, []string{label})
	for _, value := range values {
		vector.WithLabelValues(value)
	}
	t.collectors = append(t.collectors, vector)
	return vector
}

func (t *Tally) byRole(name, help string) (counters [browser.Roles]prometheus.Counter) {
	vector := t.labelled(name, help, "role")
	for role := range counters {
		counters[role] = vector.WithLabelValues(roleLabel(role))
	}
	return counters
}

func roleLabel(role int) string { return browser.Role(role).Label() }

// Exit counts the end of a process.
func (t *Tally) Exit(p *model.Process) {
	t.exits[p.Role].Inc()
	if p.Crashed {
		t.crashes[p.Role].Inc()
	}
	if p.Exit.OOMKilled {
		t.oomKills[p.Role].Inc()
	}
}

// Job counts a job that was closed.
func (t *Tally) Job(r *report.Report) {
	evidence := "incomplete"
	if r.Evidence.Complete {
		evidence = "complete"
	}
	t.jobs.WithLabelValues(evidence).Inc()
	t.jobLeaks.Add(float64(r.Totals.Leaked))
	method := unknownMethod
	if r.HasMemory() {
		method = string(r.Resolution.Memory)
	}
	t.jobMethods.WithLabelValues(method).Inc()
	observe(t.memoryPeaks, r.Totals.PeakMemoryBytes)
	observe(t.privatePeaks, r.Totals.PeakPrivateBytes)
	observe(t.sharedPeaks, r.Totals.PeakSharedBytes)
}

// observe leaves out a size that is unknown.
func observe(histogram prometheus.Histogram, size *uint64) {
	if size != nil {
		histogram.Observe(float64(*size))
	}
}

// Reaped counts a tree that the reaper set out to end.
func (t *Tally) Reaped(outcome report.Outcome) { t.reaped.WithLabelValues(string(outcome)).Inc() }

// Refusal counts a request that got an error.
func (t *Tally) Refusal(code agentapi.Code) { t.refusals.WithLabelValues(string(code)).Inc() }

// StorageFailure counts a report that could not be written.
func (t *Tally) StorageFailure() { t.storageFailures.Inc() }

// DroppedReader counts a reader of exits that was too slow.
func (t *Tally) DroppedReader() { t.droppedReaders.Inc() }
