// Package dockeruse_test runs jobs beside a mock of Docker, which starts nothing. Its tests hold on a kernel that
// refuses function hooks and on one that allows them. test/containers has the real engine.
package dockeruse_test

import (
	"bufio"
	"io"
	"net"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/testkit"
	"github.com/brood/brood/internal/testkit/broodtest"
)

func TestMain(m *testing.M) {
	broodtest.Main(m, map[string]func([]string) error{
		"library": libraryHelper, "own-engine": ownEngineHelper, "pause": pauseHelper,
	})
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// libraryHelper asks the engine at a network and an address for a start. It keeps the connection until its input ends.
func libraryHelper(args []string) error {
	conn, err := net.Dial(args[0], args[1])
	if err != nil {
		return err
	}
	defer conn.Close()
	if _, err := io.WriteString(conn, "POST /containers/db/start HTTP/1.1\r\nHost: docker\r\n\r\n"); err != nil {
		return err
	}
	if _, err := bufio.NewReader(conn).ReadString('\n'); err != nil {
		return err
	}
	_, err = io.Copy(io.Discard, os.Stdin)
	return err
}

// ownEngineHelper is a library with its own mock of the engine, as a library's tests have.
func ownEngineHelper(args []string) error {
	listener, err := net.Listen(args[0], args[1])
	if err != nil {
		return err
	}
	defer listener.Close()
	go new(mockEngine).serve(listener)
	time.AfterFunc(1500*time.Millisecond, func() { os.Exit(0) }) // Polling must get the chance to see it wrongly.
	if err := libraryHelper(args); err != nil {
		return err
	}
	select {}
}

// pauseHelper takes the name that it is given, and waits.
func pauseHelper(args []string) error {
	err := os.WriteFile("/proc/self/comm", []byte(args[0]), 0)
	time.Sleep(testkit.CommandTimeout)
	return err
}

// mockEngine grants every request.
type mockEngine struct{ connections atomic.Int32 }

func (e *mockEngine) serve(listener net.Listener) {
	server := &http.Server{
		ReadTimeout: testkit.CommandTimeout,
		Handler:     http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusNoContent) }),
		ConnState: func(_ net.Conn, state http.ConnState) {
			if state == http.StateNew {
				e.connections.Add(1)
			}
		},
	}
	_ = server.Serve(listener) // It ends when the listener is closed.
}

func listen(t *testing.T, network, address string) *mockEngine {
	listener, err := net.Listen(network, address)
	check(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	e := new(mockEngine)
	go e.serve(listener)
	return e
}

// forEachSource runs the test in namespaces of its own, where no other test's sockets and processes show.
func forEachSource(t *testing.T, test func(t *testing.T, source string)) {
	t.Parallel()
	for _, source := range []string{"bpf", "procfs"} {
		t.Run(source, func(t *testing.T) {
			t.Parallel()
			if testkit.InPIDNamespace(t, "--net") {
				test(t, source)
			}
		})
	}
}

// runningJob is a job that lasts until its input is closed.
type runningJob struct {
	*broodtest.Job
	input io.Closer
}

func start(t *testing.T, source, dockerHost string, flags []string, command ...string) runningJob {
	job := broodtest.New(t, broodtest.Options{
		Flags: append([]string{"--source", source, "--max-memory", "1G", "--fail-on-crash"}, flags...),
		Env:   []string{"DOCKER_HOST=" + dockerHost},
	}, command...)
	input, err := job.Cmd.StdinPipe()
	check(t, err)
	return runningJob{job.Start(), input}
}

func (j runningJob) end(t *testing.T) broodtest.Result {
	check(t, j.input.Close())
	return j.Wait()
}

// often has a job write checkpoints, which show what brood has seen so far.
var often = []string{"--checkpoint", "1s"}

func isDoubted(r *report.Report) bool { return r.Job.UncountedWork() != "" }

func wantNoDoubt(t *testing.T, result broodtest.Result) {
	t.Helper()
	if result.Status != 0 || isDoubted(result.Report) || len(result.Warnings) > 0 ||
		strings.Contains(strings.ToLower(result.Stderr), "container") {
		t.Errorf("status %d, and the job %+v:\n%s", result.Status, result.Job, result.Stderr)
	}
}

// wantDoubt needs a memory gate that fails the build, and a gate on crashes that does not.
func wantDoubt(t *testing.T, result broodtest.Result, warning string) {
	t.Helper()
	warns := slices.ContainsFunc(result.Warnings, func(w string) bool { return strings.Contains(w, warning) })
	if result.Status != 123 || !isDoubted(result.Report) || result.Totals.PeakMemoryUpperBytes != nil || !warns ||
		result.Gates[0].Verdict != report.Unproven || result.Gates[1].FailsBuild {
		t.Errorf("status %d; want only the memory in doubt, and the warning %q:\n%s", result.Status, warning, result.Stderr)
	}
}
