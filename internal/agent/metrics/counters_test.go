package metrics

import (
	"testing"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/reporttest"
)

// wantMetrics counts the reports. A key of want is a metric's name, followed by a label's value if it has one. A
// histogram has its "count", and its "sum" or that in "MiB".
func wantMetrics(t *testing.T, reports []*report.Report, want map[string]float64) {
	t.Helper()
	counters := NewCounters()
	registry := prometheus.NewRegistry()
	registry.MustRegister(counters.collectors...)
	for _, r := range reports {
		counters.Job(r)
	}
	families, err := registry.Gather()
	if err != nil {
		t.Fatal(err)
	}
	got := map[string]float64{}
	for _, family := range families {
		for _, metric := range family.GetMetric() {
			got[family.GetName()+" count"] = float64(metric.GetHistogram().GetSampleCount())
			got[family.GetName()] = metric.GetCounter().GetValue()
			got[family.GetName()+" sum"] = metric.GetHistogram().GetSampleSum()
			got[family.GetName()+" MiB"] = metric.GetHistogram().GetSampleSum() / reporttest.MiB
			for _, label := range metric.GetLabel() {
				got[family.GetName()+" "+label.GetValue()] = metric.GetCounter().GetValue()
			}
		}
	}
	for name, value := range want {
		if got[name] != value {
			t.Errorf("%s is %v, want %v", name, got[name], value)
		}
	}
}

func TestAnUnknownPeakIsNotObserved(t *testing.T) {
	reports := []*report.Report{reporttest.Doubted(), reporttest.Sampled(), reporttest.Clean(), {}}
	wantMetrics(t, reports, map[string]float64{
		"brood_job_peak_memory_bytes count": 2, "brood_job_peak_memory_bytes MiB": 1200,
		"brood_job_peak_memory_lower_bytes count": 3, "brood_job_peak_memory_lower_bytes MiB": 410 + 550 + 400,
		"brood_job_peak_memory_upper_bytes count": 1, "brood_job_peak_memory_upper_bytes MiB": 850,
		"brood_job_peak_shared_bytes count": 2, "brood_job_peak_shared_bytes MiB": 800,
		"brood_job_peak_private_bytes count": 3, "brood_job_peak_private_bytes MiB": 1200,
		"brood_measured_jobs_total counted": 1, "brood_measured_jobs_total sampled": 1,
		"brood_measured_jobs_total unknown": 2,
	})
}

func TestUnknownWaitsAreNotTakenForNone(t *testing.T) {
	starved, enough := reporttest.Starved(), reporttest.Starved()
	enough.CPU.Cause = nil
	enough.Marks = nil
	withoutWaits := &report.Report{CPU: report.CPU{Unknown: "the kernel keeps no waiting time"}}
	withoutWaits.Totals.CPU = new(report.Millis(400))
	withoutWaits.Marks = []report.Mark{
		{Kind: report.TestMark, Spans: []report.Span{{}, {Outcome: new(report.TestSkipped)}}},
		{Kind: report.FileMark, Spans: []report.Span{{}}},
	}
	for i := range starved.Marks {
		starved.Marks[i].Kind = report.TestMark
	}
	starved.Marks = starved.Marks[:2]
	wantMetrics(t, []*report.Report{starved, enough, withoutWaits, {}}, map[string]float64{
		"brood_job_cpu_seconds_total": 11, "brood_job_cpu_wait_seconds_total": 18.2, "brood_job_starved_seconds_total": 7.4,
		"brood_job_wanted_cpus count": 2, "brood_job_wanted_cpus sum": 3.2,
		"brood_job_cpu_shortages_total neighbours": 1, "brood_job_cpu_shortages_total none": 1,
		"brood_job_cpu_shortages_total unknown": 2,
		"brood_test_runs_total starved":         1, "brood_test_runs_total busy": 1, "brood_test_runs_total waiting": 1,
		"brood_test_runs_total unknown": 1,
	})
}
