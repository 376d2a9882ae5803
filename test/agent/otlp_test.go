package agent_test

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/brood/brood/internal/testkit"
	"github.com/brood/brood/internal/testkit/otlptest"
)

// startReceiver sets the endpoint for all that the test starts afterwards.
func (h *host) startReceiver(intercept otlptest.Interceptor) *otlptest.Receiver {
	receiver := otlptest.Start(intercept)
	h.t.Cleanup(receiver.Close)
	// The test has this process to itself.
	must(h.t, os.Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", receiver.URL))
	must(h.t, os.Setenv("OTEL_EXPORTER_OTLP_TIMEOUT", "0"))
	return receiver
}

func TestTheAgentSendsEachJobAndWaitsForNone(t *testing.T) {
	isolate(t, func(h *host) {
		open := make(chan struct{})
		receiver := h.startReceiver(func(_ http.ResponseWriter, r *http.Request) bool {
			select {
			case <-open:
			case <-r.Context().Done():
			}
			return false
		})
		must(t, os.Setenv("TRACEPARENT", "00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01"))
		must(t, os.Mkdir(h.state, 0o700))
		must(t, unix.Mount("tmpfs", h.state, "tmpfs", 0, "size=256k,mode=700"))
		defer func() { _ = unix.Unmount(h.state, unix.MNT_DETACH) }()
		h.start("--otlp")

		h.brood(alice, "run", "--name", "stored", "--", "true").want(0)
		h.brood(bob, "job", "start", "--id", "a", "--name", "unstored", "--pid", h.sleeper(bob)).want(0)
		_ = os.WriteFile(filepath.Join(h.state, "filler"), make([]byte, 256<<10), 0o600) // It fills the disk.
		h.stop(bob, "a")
		close(open)

		var jobs []string
		testkit.Eventually(t, "two jobs", func() bool {
			jobs = nil
			for _, span := range receiver.Received().Spans {
				if span.ParentSpanId == nil {
					jobs = append(jobs, span.Name)
				}
			}
			return len(jobs) >= 2
		})
		if got := strings.Join(jobs, " "); got != "stored unstored" || !strings.Contains(h.log(), "store a report") {
			t.Errorf("the jobs that begin a trace are %q, with the log:\n%s", got, h.log())
		}
	})
}

func TestASilentCollectorHoldsUpNoStop(t *testing.T) {
	isolate(t, func(h *host) {
		receiver := h.startReceiver(otlptest.Hang)
		h.start("--otlp")
		h.brood(alice, "job", "start", "--id", "a", "--pid", h.sleeper(alice)).want(0)
		stop := h.command(alice, testkit.Brood(t), "job", "stop", "--id", "a", "--otlp")
		var stderr strings.Builder
		stop.Stderr = &stderr
		h.launch(stop)
		// The agent and the client each send both signals.
		testkit.Eventually(t, "four requests", func() bool { return len(receiver.Received().Requests) == 4 })

		must(t, stop.Process.Signal(syscall.SIGTERM))
		if err := stop.Wait(); err != nil || !strings.Contains(stderr.String(), "not sent") {
			t.Errorf("brood job stop: %v\n%s", err, &stderr)
		}
		if err := h.stopAgent(syscall.SIGTERM); err != nil || !strings.Contains(h.log(), "not sent") {
			t.Errorf("brood agent: %v\n%s", err, h.log())
		}
	})
}
