// Package collector_test runs deploy/grafana for real: a built brood sends to the OpenTelemetry Collector's receiver,
// whose exporters write to Prometheus, which answers the dashboard's queries. `make test-otlp` runs it.
package collector_test

import (
	"bytes"
	"context"
	"net/http"
	"os"
	"testing"

	"github.com/open-telemetry/opentelemetry-collector-contrib/exporter/prometheusremotewriteexporter"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/confmap"
	"go.opentelemetry.io/collector/exporter"
	"go.opentelemetry.io/collector/exporter/otlphttpexporter"
	"go.opentelemetry.io/collector/receiver"
	"go.opentelemetry.io/collector/receiver/otlpreceiver"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest"

	"github.com/brood/brood/internal/testkit"
	"github.com/brood/brood/internal/testkit/otlptest"
)

// Each test has a network of its own, so the ports of the shipped files are free.
const (
	deploy        = "../../deploy/grafana/"
	endpoint      = "OTEL_EXPORTER_OTLP_ENDPOINT=http://127.0.0.1:4318"
	prometheusURL = "http://127.0.0.1:9090"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// isolate runs body in new namespaces, with Prometheus and the Collector. Spans end up in traceStore.
func isolate(t *testing.T, body func(traceStore *otlptest.Receiver)) {
	t.Parallel()
	testkit.Need(t, os.Getenv("BROOD_BINARY") != "", "$BROOD_BINARY, which make test-otlp sets")
	if !testkit.InPIDNamespace(t, "--net") {
		return
	}
	traceStore := otlptest.Start(nil)
	t.Cleanup(traceStore.Close)
	startPrometheus(t)
	startCollector(t, traceStore.URL)
	body(traceStore)
}

func startPrometheus(t *testing.T) {
	prometheus := testkit.Command(t, testkit.NeedProgram(t, "prometheus"), "--config.file", deploy+"prometheus.yml",
		"--web.enable-remote-write-receiver", "--storage.tsdb.path", t.TempDir(), "--log.level", "warn")
	prometheus.Stderr = os.Stderr
	must(t, prometheus.Start())
	t.Cleanup(func() { _ = prometheus.Wait() })
	testkit.Eventually(t, "Prometheus", func() bool {
		response, err := http.Get(prometheusURL + "/-/ready")
		if err != nil {
			return false
		}
		defer response.Body.Close()
		return response.StatusCode == http.StatusOK
	})
}

// startCollector connects the components of collector.yaml as the Collector's service would. That itself would add
// hundreds of packages to the build.
func startCollector(t *testing.T, traceStoreURL string) {
	file, err := os.ReadFile(deploy + "collector.yaml")
	must(t, err)
	file = bytes.Replace(file, []byte("http://tempo:4318"), []byte(traceStoreURL), 1)
	retrieved, err := confmap.NewRetrievedFromYAML(file)
	must(t, err)
	conf, err := retrieved.AsConf()
	must(t, err)
	configure := func(signal, kind string, factory component.Factory) component.Config {
		name := factory.Type().String()
		if names, _ := conf.Get("service::pipelines::" + signal + "::" + kind).([]any); len(names) != 1 || names[0] != name {
			t.Fatalf("the %s of the %s are %v, want %s", kind, signal, names, name)
		}
		section, err := conf.Sub(kind + "::" + name)
		must(t, err)
		config := factory.CreateDefaultConfig()
		must(t, section.Unmarshal(config))
		must(t, confmap.Validate(config))
		return config
	}
	start := func(c component.Component) {
		must(t, c.Start(context.Background(), componenttest.NewNopHost()))
		t.Cleanup(func() { must(t, c.Shutdown(context.Background())) })
	}
	telemetry := componenttest.NewNopTelemetrySettings()
	telemetry.Logger = zaptest.NewLogger(t, zaptest.Level(zap.WarnLevel))
	settings := func(factory component.Factory) exporter.Settings {
		return exporter.Settings{
			ID: component.NewID(factory.Type()), TelemetrySettings: telemetry, BuildInfo: component.NewDefaultBuildInfo(),
		}
	}

	remoteWrite := prometheusremotewriteexporter.NewFactory()
	metrics, err := remoteWrite.CreateMetrics(t.Context(), settings(remoteWrite),
		configure("metrics", "exporters", remoteWrite))
	must(t, err)
	start(metrics)
	forward := otlphttpexporter.NewFactory()
	traces, err := forward.CreateTraces(t.Context(), settings(forward), configure("traces", "exporters", forward))
	must(t, err)
	start(traces)

	// One receiver serves all signals that have the same configuration.
	otlp := otlpreceiver.NewFactory()
	configure("traces", "receivers", otlp)
	config := configure("metrics", "receivers", otlp)
	receiverSettings := receiver.Settings{ID: component.NewID(otlp.Type()), TelemetrySettings: telemetry}
	_, err = otlp.CreateMetrics(t.Context(), receiverSettings, config, metrics)
	must(t, err)
	both, err := otlp.CreateTraces(t.Context(), receiverSettings, config, traces)
	must(t, err)
	start(both)
}

// sendReport runs `brood report --otlp`. It may be called from any goroutine.
func sendReport(t *testing.T, path string, variables ...string) {
	cmd := testkit.Command(t, testkit.Brood(t), "report", "--quiet", "--otlp", path)
	cmd.Env = append([]string{endpoint, "OTEL_EXPORTER_OTLP_TIMEOUT=120000"}, variables...)
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("brood report: %v\n%s", err, output)
	}
}
