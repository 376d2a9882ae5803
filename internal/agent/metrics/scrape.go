package metrics

import (
	"context"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/rs/zerolog"

	"github.com/brood/brood/internal/agent/store"
	"github.com/brood/brood/internal/classify/browser"
	"github.com/brood/brood/internal/leak"
	"github.com/brood/brood/internal/report/findings"
	"github.com/brood/brood/internal/track/engine"
	"github.com/brood/brood/internal/track/event"
	"github.com/brood/brood/internal/version"
)

// Sources is what the metrics are read from.
type Sources struct {
	Counters *Counters
	Engine   *engine.Engine
	Store    *store.Store
	Leaks    leak.Options
	OpenJobs func() int
}

// The result of a leak scan is cached for scanCacheFactor times as long as the scan took, up to
// a minute. That bounds the CPU time that frequent scrapes can cost.
const (
	scanCacheFactor = 50
	scanTimeout     = 5 * time.Second
)

// scraper reads the gauges at each scrape. A gauge that cannot be read is left out, and not reported as zero.
type scraper struct {
	Sources
	log zerolog.Logger

	mu          sync.Mutex
	trees       []findings.Tree
	scanErr     error
	cachedUntil time.Time
}

// Describe implements prometheus.Collector. It sends nothing, which makes the collector an unchecked one.
func (*scraper) Describe(chan<- *prometheus.Desc) {}

// Collect implements prometheus.Collector.
func (s *scraper) Collect(metrics chan<- prometheus.Metric) {
	out := sink(metrics)
	out.gauge("brood_build_info", "The agent's release.", 1, "version", version.String())
	out.gauge("brood_open_jobs", "Jobs that are being tracked.", float64(s.OpenJobs()))
	reports, bytes := s.Store.Usage()
	out.gauge("brood_stored_reports", "Finished reports on disk.", float64(reports))
	out.gauge("brood_stored_bytes", "The size of the finished reports on disk.", float64(bytes))
	s.processes(out)
	s.kernel(out)
	s.leaks(out)
}

func (s *scraper) processes(out sink) {
	live, err := s.Engine.Live()
	if err != nil {
		return
	}
	var roles [browser.Roles]struct{ processes, rss, private float64 }
	for i := range live {
		role := &roles[live[i].Role]
		role.processes++
		role.rss += float64(live[i].Now.RSS)
		role.private += float64(live[i].Now.Private)
	}
	for role, sum := range roles {
		label := []string{"role", roleLabel(role)}
		out.gauge("brood_processes", "Processes that run.", sum.processes, label...)
		out.gauge("brood_rss_bytes", "Summed RSS, which counts a shared page once for each process.", sum.rss, label...)
		out.gauge("brood_private_bytes", "Summed anonymous RSS and swap.", sum.private, label...)
	}
}

var causeLabels = [event.Causes]string{
	event.RingFull: "ring_full", event.MapFull: "map_full", event.RunSkipped: "run_skipped",
}

func (s *scraper) kernel(out sink) {
	if lost, err := s.Engine.Lost(); err == nil {
		for cause, count := range lost {
			out.emit(prometheus.CounterValue, "brood_lost_events_total", "Events that the kernel could not deliver.",
				float64(count), "cause", causeLabels[cause])
		}
	}
	if processes, spaces, err := s.Engine.KernelEntries(); err == nil {
		const name, help = "brood_bpf_map_entries", "Entries in the kernel's maps."
		out.gauge(name, help, float64(processes), "map", "processes")
		out.gauge(name, help, float64(spaces), "map", "spaces")
	}
}

func (s *scraper) leaks(out sink) {
	const success, help = "brood_leak_scan_success", "Whether the last scan for leaks worked."
	trees, err := s.scan()
	if err != nil {
		out.gauge(success, help, 0)
		return
	}
	out.gauge(success, help, 1)
	var leaked, processes, bytes, unmeasured float64
	for _, tree := range trees {
		if tree.Verdict != findings.Leaked {
			continue
		}
		leaked++
		processes += float64(tree.Processes)
		if tree.FootprintBytes == nil {
			unmeasured++
		} else {
			bytes += float64(*tree.FootprintBytes)
		}
	}
	out.gauge("brood_leaked_trees", "Orphaned test browsers and drivers that nothing is using.", leaked)
	out.gauge("brood_leaked_processes", "The processes in leaked trees.", processes)
	out.gauge("brood_leaked_bytes", "The RSS and swap of the leaked trees whose memory could be read.", bytes)
	out.gauge("brood_unweighed_leaked_trees", "Leaked trees whose memory could not be read.", unmeasured)
}

// scan returns the orphaned trees, from the cache if that is fresh.
func (s *scraper) scan() ([]findings.Tree, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if began := time.Now(); !began.Before(s.cachedUntil) {
		ctx, cancel := context.WithTimeout(context.Background(), scanTimeout)
		defer cancel()
		found, err := leak.Scan(ctx, s.Leaks)
		s.trees, s.scanErr = found.Trees, err
		if err != nil {
			s.log.Warn().Err(err).Msg("scan for leaks")
		}
		s.cachedUntil = time.Now().Add(min(scanCacheFactor*time.Since(began), time.Minute))
	}
	return s.trees, s.scanErr
}

type sink chan<- prometheus.Metric

func (out sink) gauge(name, help string, value float64, label ...string) {
	out.emit(prometheus.GaugeValue, name, help, value, label...)
}

// emit sends one sample. label is empty, or has the name and the value of one label.
func (out sink) emit(kind prometheus.ValueType, name, help string, value float64, label ...string) {
	names, values := label[:len(label)/2], label[len(label)/2:]
	out <- prometheus.MustNewConstMetric(prometheus.NewDesc(name, help, names, nil), kind, value, values...)
}
