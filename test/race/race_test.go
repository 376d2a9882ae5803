// Package race_test runs a brood that was built with the race detector, through the
// paths on which its goroutines meet: sources, guards, checkpoints, clean-up and the agent.
package race_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/brood/brood/internal/agentapi"
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/testkit"
	"github.com/brood/brood/internal/testkit/broodtest"
)

// job sets marks, starts brief processes and leaks one. It then grows until it is stopped.
const job = `for i in 1 2 3 4 5; do "$0" mark "step $i"; "$1" storm 40 >/dev/null; done
	(setsid sleep 600 &)
	"$1" grow 400 20`

func TestARaceBuildFindsNoRace(t *testing.T) {
	brood := build(t)
	if !testkit.InPIDNamespace(t, "--net") {
		return
	}
	dir := testkit.TempDir(t)
	t.Setenv("BROOD_BINARY", brood)
	t.Setenv("GORACE", "atexit_sleep_ms=0 log_path="+filepath.Join(dir, "race"))

	socket := filepath.Join(dir, "brood.sock")
	agent := testkit.Command(t, brood, "agent", "--socket", socket, "--state-dir", filepath.Join(dir, "state"),
		"--metrics-addr", "127.0.0.1:9477", "--reap-every", "200ms")
	must(t, agent.Start())
	testkit.Eventually(t, "the agent", func() bool {
		_, err := agentapi.Dial(t.Context(), socket)
		return err == nil
	})

	guards := strings.Fields("--checkpoint 20ms --html job.html --warn-at 10M --stop-at 60M --kill-leaks")
	var jobs []*broodtest.Job
	sources := [][]string{{"--source", "bpf"}, {"--source", "procfs"}, {"--socket", socket}, {"--socket", socket}}
	for _, source := range sources {
		options := broodtest.Options{Flags: slices.Concat(source, guards)}
		jobs = append(jobs, broodtest.New(t, options, "sh", "-c", job, brood, testkit.Scenario(t)).Start())
	}
	for _, j := range jobs {
		result := j.Wait()
		if stopped := result.Job.Stopped; result.Status != 123 || stopped == nil || stopped.Cause != report.StoppedByMemory {
			t.Errorf("%v: status %d\n%s", j.Cmd.Args[1:6], result.Status, result.Stderr)
		}
	}
	must(t, agent.Process.Signal(syscall.SIGTERM))
	if err := agent.Wait(); err != nil {
		t.Errorf("the agent: %v", err)
	}

	logs, err := filepath.Glob(filepath.Join(dir, "race.*"))
	must(t, err)
	for _, path := range logs {
		log, err := os.ReadFile(path)
		must(t, err)
		t.Errorf("%s", log)
	}
}

// build returns a brood with the race detector. The run in the namespace gets the outer run's.
func build(t *testing.T) string {
	const variable = "BROOD_RACE_BINARY"
	if built := os.Getenv(variable); built != "" {
		return built
	}
	path := filepath.Join(testkit.TempDir(t), "brood")
	// These are the flags of the unit tests, so that their compiled packages serve here too.
	cmd := exec.CommandContext(t.Context(), "go", "build", "-race", "-gcflags=all=-dwarf=false", "-trimpath",
		"-buildvcs=false", "-o", path, "./cmd/brood")
	cmd.Dir = testkit.RepoRoot(t)
	cmd.Env = append(cmd.Environ(), "CGO_ENABLED=1")
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("build brood with the race detector: %v\n%s", err, output)
	}
	t.Setenv(variable, path)
	return path
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
