package otlp_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/reporttest"
	"github.com/brood/brood/internal/testkit/otlptest"
	"github.com/brood/brood/internal/view/otlp"
)

func metricsOf(r *report.Report) map[string]any {
	values := map[string]any{}
	for _, metric := range otlp.Metrics(r, otlp.Options{}).ScopeMetrics[0].Metrics {
		point := metric.GetGauge().DataPoints[0]
		values[strings.TrimPrefix(metric.Name, "brood.job.")] = point.GetAsDouble() + float64(point.GetAsInt())
	}
	return values
}

func TestFigures(t *testing.T) {
	r := reporttest.Suite(1000, 1000)
	reporttest.SetPeak(r, 590, 600, 610)
	r.Host.RoomBytes = new(uint64(800 * mib))
	wantValues(t, metricsOf(r), map[string]any{
		"runs": 1.0, "incomplete_runs": 0.0, "cpu.time": 5.3, "cpu.starved_time": 3.7, "cpu.available": 2.0,
		"memory.peak": float64(600 * mib), "memory.peak_lower": float64(590 * mib), "memory.peak_upper": float64(610 * mib),
		"memory.utilization": 0.75, "tests": 1000.0, "failed_tests": 1.0, "flaky_tests": 19.0, "leaked_processes": 0.0,
	})
	wantValues(t, metricsOf(reporttest.Troubled()), map[string]any{
		"incomplete_runs": 1.0, "leaked_processes": 2.0, "deaths": 1.0, "oom_kills": 1.0, "tests": 2.0,
		"failed_tests": nil, "memory.peak_upper": nil, "cpu.starved_time": nil,
	})
}

func TestAReportWithoutMeasurementsHasNoZeros(t *testing.T) {
	r := &report.Report{Job: report.Job{StartedAt: time.Now()}}
	if diff := cmp.Diff(map[string]any{"runs": 1.0, "incomplete_runs": 1.0}, metricsOf(r)); diff != "" {
		t.Error(diff)
	}
}

func TestOnlyTracesNameTheRun(t *testing.T) {
	r := reporttest.Clean()
	r.Job.Name = "e2e"
	r.Job.Shard = &report.Shard{Index: 2, Total: 4}
	r.Job.CI = &report.CI{
		System: "jenkins", Project: "shop/fix-cart", Pipeline: "shop", Run: "7", PipelineRun: "jenkins-shop-7",
		Commit: "c0ffee", Branch: "fix-cart",
	}
	opts := otlp.Options{Resource: map[string]string{"team": "web"}}
	metrics := otlp.Metrics(r, opts)
	if diff := cmp.Diff(map[string]any{"service.name": "brood", "team": "web"},
		otlptest.Values(metrics.Resource.Attributes)); diff != "" {
		t.Error(diff)
	}
	for _, metric := range metrics.ScopeMetrics[0].Metrics {
		if diff := cmp.Diff(map[string]any{
			"brood.project": "shop", "cicd.pipeline.name": "shop", "cicd.pipeline.task.name": "e2e", "brood.shard": "2/4",
			"cicd.pipeline.task.run.result": "success",
		}, otlptest.Values(metric.GetGauge().DataPoints[0].Attributes)); diff != "" {
			t.Fatal(diff)
		}
	}
	wantValues(t, otlptest.Values(otlp.TraceResource(r, opts).Attributes), map[string]any{
		"cicd.pipeline.run.id": "jenkins-shop-7", "vcs.ref.head.revision": "c0ffee", "vcs.ref.head.name": "fix-cart",
		"host.name": "runner", "team": "web", "service.name": "brood",
	})
}

func TestStoredReports(t *testing.T) {
	paths, _ := filepath.Glob("../../../testdata/reports/*/*.json")
	paths = slices.DeleteFunc(paths, func(path string) bool { return strings.HasPrefix(filepath.Base(path), "diff") })
	if len(paths) == 0 {
		t.Fatal("found no stored report")
	}
	for _, path := range paths {
		r, err := report.Load(path)
		if err != nil {
			t.Fatal(err)
		}
		if err := otlp.Check(r); err != nil || len(spansOf(r)) < 2 || metricsOf(r)["memory.peak"] == nil {
			t.Errorf("%s: %v, with the metrics %v", path, err, metricsOf(r))
		}
	}
}

func TestTheManualNamesEveryMetric(t *testing.T) {
	manual, err := os.ReadFile("../../../docs/opentelemetry.md")
	if err != nil {
		t.Fatal(err)
	}
	r := reporttest.Starved()
	r.Host.RoomBytes = new(uint64(800 * mib))
	for name := range metricsOf(r) {
		if !strings.Contains(string(manual), "`"+name+"`") {
			t.Errorf("the manual lacks %s", name)
		}
	}
}
