package run_test

import (
	"bytes"
	"net/http"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"
	"google.golang.org/protobuf/testing/protocmp"

	"github.com/brood/brood/internal/testkit"
	"github.com/brood/brood/internal/testkit/broodtest"
	"github.com/brood/brood/internal/testkit/otlptest"
)

func startReceiver(t *testing.T, intercept otlptest.Interceptor) *otlptest.Receiver {
	receiver := otlptest.Start(intercept)
	t.Cleanup(receiver.Close)
	return receiver
}

// otlpEnv replaces any endpoint of our own environment. There is no timeout, which a busy machine could reach.
func otlpEnv(receiver *otlptest.Receiver, more ...string) []string {
	return append([]string{
		receiver.Variable(), "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT=", "OTEL_EXPORTER_OTLP_METRICS_ENDPOINT=",
		"OTEL_EXPORTER_OTLP_TIMEOUT=0", "OTEL_EXPORTER_OTLP_HEADERS=x-key=swordfish",
	}, more...)
}

func reportOTLP(t *testing.T, path string, env []string) (status int, output string) {
	cmd := testkit.Command(t, testkit.Brood(t), "report", "--quiet", "--otlp", path)
	cmd.Env = append(os.Environ(), env...)
	printed, _ := cmd.CombinedOutput()
	return cmd.ProcessState.ExitCode(), string(printed)
}

func TestOTLPSendsTheSameFromARunAndItsFile(t *testing.T) {
	t.Parallel()
	ofRun, ofFile := startReceiver(t, nil), startReceiver(t, nil)
	command := []string{"sh", "-c", `"$0" mark --kind test "$1"; sleep 0.01`, testkit.Brood(t), "pays \xff"}
	broodtest.Run(t, broodtest.Options{Env: otlpEnv(ofRun)}, command...)
	if len(ofRun.Received().Requests) > 0 {
		t.Fatal("brood has sent something without --otlp")
	}

	job := broodtest.New(t, broodtest.Options{Flags: []string{"--otlp"}, Env: otlpEnv(ofRun)}, command...)
	job.Start().Wait()
	if status, output := reportOTLP(t, job.ReportPath(), otlpEnv(ofFile)); status != 0 {
		t.Fatalf("status %d: %s", status, output)
	}
	got, again := ofRun.Received(), ofFile.Received()
	if tests := otlptest.OfKind(got.Spans, "test"); len(tests) != 1 || tests[0].Name != "pays \ufffd" {
		t.Errorf("the tests are %v", tests)
	}
	diff := cmp.Diff(got.Spans, again.Spans, protocmp.Transform()) +
		cmp.Diff(got.Metrics, again.Metrics, protocmp.Transform())
	if diff != "" || len(got.Metrics) == 0 {
		t.Errorf("%d metrics (-run +file):\n%s", len(got.Metrics), diff)
	}
}

func TestOTLPFailsOnlyBroodReport(t *testing.T) {
	t.Parallel()
	refuse := func(w http.ResponseWriter, r *http.Request) bool {
		http.Error(w, r.Header.Get("X-Key"), http.StatusForbidden)
		return true
	}
	for words, env := range map[string][]string{
		"403 Forbidden":      otlpEnv(startReceiver(t, refuse)),
		"timeout of 100ms":   otlpEnv(startReceiver(t, otlptest.Hang), "OTEL_EXPORTER_OTLP_TIMEOUT=100"),
		"only http/protobuf": otlpEnv(startReceiver(t, nil), "OTEL_EXPORTER_OTLP_PROTOCOL=grpc"),
		"KEY=VALUE":          otlpEnv(startReceiver(t, nil), "OTEL_EXPORTER_OTLP_HEADERS=swordfish"),
	} {
		options := broodtest.Options{Flags: []string{"--otlp", "--quiet"}, Env: append(env, "BROOD_LOG=debug")}
		job := broodtest.New(t, options, "true")
		result := job.Start().Wait()
		if result.Status != 0 || !strings.Contains(result.Stderr, words) {
			t.Errorf("brood run: status %d, want 0 and %q in:\n%s", result.Status, words, result.Stderr)
		}
		status, output := reportOTLP(t, job.ReportPath(), env)
		if status != 1 || !strings.Contains(output, words) {
			t.Errorf("brood report: status %d, want 1 and %q in:\n%s", status, words, output)
		}
		saved, _ := os.ReadFile(job.ReportPath())
		if all := slices.Concat(saved, []byte(result.Stderr+output)); bytes.Contains(all, []byte("swordfish")) {
			t.Errorf("the header shows in:\n%s", all)
		}
	}
}

func TestASignalEndsOnlyTheSending(t *testing.T) {
	t.Parallel()
	receiver := startReceiver(t, otlptest.Hang)
	options := broodtest.Options{Flags: []string{"--otlp"}, Env: otlpEnv(receiver)}
	job := broodtest.New(t, options, "sh", "-c", "exit 7").Start()
	testkit.Eventually(t, "a request", func() bool { return len(receiver.Received().Requests) > 0 })
	if r := broodtest.ReadReport(t, job.ReportPath()); r.Job.Open || !strings.Contains(job.Stderr(), "exited 7") {
		t.Errorf("brood sends before it has written the report and the summary:\n%s", job.Stderr())
	}
	if err := job.Cmd.Process.Signal(syscall.SIGTERM); err != nil {
		t.Fatal(err)
	}
	result := job.Wait()
	if result.Status != 7 || result.Job.Stopped != nil || !strings.Contains(result.Stderr, "had to stop") {
		t.Errorf("status %d, stopped %v:\n%s", result.Status, result.Job.Stopped, result.Stderr)
	}
}

func TestACancelledJobIsSent(t *testing.T) {
	t.Parallel()
	receiver := startReceiver(t, nil)
	options := broodtest.Options{Flags: []string{"--otlp"}, Env: otlpEnv(receiver)}
	job := broodtest.New(t, options, "sh", "-c", "echo ready; exec sleep 600").Start()
	testkit.Eventually(t, "the command", func() bool { return job.Stdout() != "" })
	if err := job.Cmd.Process.Signal(syscall.SIGTERM); err != nil {
		t.Fatal(err)
	}
	result := job.Wait()
	spans := receiver.Received().Spans
	if len(spans) == 0 || otlptest.Values(spans[0].Attributes)["cicd.pipeline.task.run.result"] != "cancellation" {
		t.Errorf("got %v after:\n%s", spans, result.Stderr)
	}
}
