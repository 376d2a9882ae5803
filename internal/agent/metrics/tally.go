// Package metrics is the agent's face to Prometheus. No label's value comes
// from a user or a process, so their number is fixed and they tell no secret.
package metrics

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/brood/brood/internal/agentapi"
	"github.com/brood/brood/internal/browser"
	"github.com/brood/brood/internal/model"
	"github.com/brood/brood/internal/report"
)

// Tally counts what happens in the agent. It is safe for concurrent use.
type Tally struct {
	collectors []prometheus.Collector

	exits, crashes, oomKills        [browser.Roles]prometheus.Counter
	jobs, reaped, refusals          *prometheus.CounterVec
	jobLeaks                        prometheus.Counter
	storageFailures, droppedReaders prometheus.Counter
	jobPeaks                        prometheus.Histogram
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
	t.jobPeaks = prometheus.NewHistogram(prometheus.HistogramOpts{
		Name: "brood_job_peak_private_bytes", Help: "The private peaks of closed jobs.", Buckets: prometheus.ExponentialBuckets(16<<20, 2, 13),
	})
	t.collectors = append(t.collectors, t.jobPeaks)
	return t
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
	if peak := r.Totals.PeakPrivateBytes; peak != nil {
		t.jobPeaks.Observe(float64(*peak))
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
