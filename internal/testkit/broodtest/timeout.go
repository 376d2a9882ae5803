package broodtest

import (
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/brood/brood/internal/testkit"
)

// hangTime is how long a job must have made no progress for brood to take it for hung.
const hangTime = 1500 * time.Millisecond

// TimeOut lets --timeout end a command, but only once hasHung is true. brood is suspended until then, so that a slow
// machine cannot time out first.
func TimeOut(t testing.TB, options Options, hasHung func(*Job) bool, command ...string) Result {
	t.Helper()
	options.Flags = append(slices.Clone(options.Flags), "--timeout", "2s")
	job := New(t, options, append([]string{"sh", "-c", `kill -STOP $PPID; exec "$@"`, "sh"}, command...)...).Start()
	testkit.Eventually(t, "the command to hang", func() bool { return hasHung(job) })
	time.Sleep(hangTime)
	if err := job.Cmd.Process.Signal(syscall.SIGCONT); err != nil {
		t.Fatal(err)
	}
	result := job.Wait()
	if result.Status != 124 {
		t.Fatalf("status %d, want a timeout\n%s\n%s", result.Status, result.Stdout, result.Stderr)
	}
	return result
}

// Prints is for [TimeOut], and a command that prints a word just before it hangs.
func Prints(word string) func(*Job) bool {
	return func(j *Job) bool { return strings.Contains(j.Stdout(), word) }
}
