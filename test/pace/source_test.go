// Package pace_test compares the times in brood's reports with what the job's own processes have measured. Other
// tests run beside these, so they assert only what holds however busy the machine is. Package shortage has the rest.
package pace_test

import (
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/brood/brood/internal/agentapi"
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/testkit"
	"github.com/brood/brood/internal/testkit/broodtest"
)

// eachSource runs a test as root under BPF, and as a plain user both under procfs and with an agent.
func eachSource(t *testing.T, test func(*testing.T, broodtest.Options)) {
	t.Parallel()
	testkit.NeedRoot(t)
	for source, uid := range map[string]int{"bpf": 0, "procfs": testkit.PlainUser} {
		t.Run(source, func(t *testing.T) {
			t.Parallel()
			test(t, broodtest.Options{UID: uid, Flags: []string{"--source", source}})
		})
	}
	t.Run("agent", func(t *testing.T) {
		t.Parallel()
		if testkit.InPIDNamespace(t) {
			env := []string{"BROOD_SOCKET=" + startAgent(t)}
			test(t, broodtest.Options{UID: testkit.PlainUser, Flags: []string{"--source", "bpf"}, Env: env})
		}
	})
}

// startAgent returns the socket of an agent that ends with the test's PID namespace.
func startAgent(t *testing.T) string {
	dir := testkit.TempDir(t)
	socket := filepath.Join(dir, "brood.sock")
	agent := testkit.Command(t, testkit.Brood(t), "agent", "--socket", socket, "--state-dir", filepath.Join(dir, "state"))
	if err := agent.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = agent.Wait() }) // The test's end has killed it.
	testkit.Eventually(t, "the agent", func() bool {
		_, err := agentapi.Dial(t.Context(), socket)
		return err == nil
	})
	return socket
}

// oneCPU returns the start of a command line that runs a program on one of our CPUs.
func oneCPU(t *testing.T) []string {
	var allowed unix.CPUSet
	if err := unix.SchedGetaffinity(0, &allowed); err != nil {
		t.Fatal(err)
	}
	cpu := 0
	for !allowed.IsSet(cpu) {
		cpu++
	}
	return []string{testkit.NeedProgram(t, "taskset"), "-c", strconv.Itoa(cpu)}
}

func wantBetween(t *testing.T, what string, got *report.Millis, least, most time.Duration) {
	t.Helper()
	if got == nil {
		t.Errorf("%s is unknown, want %v to %v", what, least, most)
	} else if d := got.Duration(); d < least || d > most {
		t.Errorf("%s is %v, want %v to %v", what, d, least, most)
	}
}

func markNamed(t *testing.T, r *report.Report, name string) *report.Mark {
	t.Helper()
	for i, m := range r.Marks {
		if m.Name == name && m.Duration != nil {
			return &r.Marks[i]
		}
	}
	t.Fatalf("no mark %q with a duration in %+v", name, r.Marks)
	return nil
}
