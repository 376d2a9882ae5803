package metrics

import (
	"testing"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/reporttest"
)

func TestAnUnknownPeakIsNotObserved(t *testing.T) {
	counters := NewCounters()
	registry := prometheus.NewRegistry()
	registry.MustRegister(counters.collectors...)
	for _, r := range []*report.Report{reporttest.Doubted(), reporttest.Sampled(), reporttest.Clean(), {}} {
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
			got[family.GetName()+" MiB"] = metric.GetHistogram().GetSampleSum() / reporttest.MiB
			for _, label := range metric.GetLabel() {
				got[family.GetName()+" "+label.GetValue()] = metric.GetCounter().GetValue()
			}
		}
	}
	for name, want := range map[string]float64{
		"brood_job_peak_memory_bytes count": 2, "brood_job_peak_memory_bytes MiB": 1200,
		"brood_job_peak_memory_lower_bytes count": 3, "brood_job_peak_memory_lower_bytes MiB": 410 + 550 + 400,
		"brood_job_peak_memory_upper_bytes count": 1, "brood_job_peak_memory_upper_bytes MiB": 850,
		"brood_job_peak_shared_bytes count": 2, "brood_job_peak_shared_bytes MiB": 800,
		"brood_job_peak_private_bytes count": 3, "brood_job_peak_private_bytes MiB": 1200,
		"brood_measured_jobs_total counted": 1, "brood_measured_jobs_total sampled": 1,
		"brood_measured_jobs_total unknown": 2,
	} {
		if got[name] != want {
			t.Errorf("%s is %v, want %v", name, got[name], want)
		}
	}
}
