package action_test

import (
	"errors"
	"io"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/brood/brood/internal/testkit"
)

// A later step may need the server that the command has started.
func TestALeakRunsOnButDoesNotHoldTheStep(t *testing.T) {
	t.Parallel()
	if !testkit.InPIDNamespace(t) {
		return
	}
	s := rootStep(t, inputs{"flags": "--grace 0", "run": `mkfifo later; echo out; echo err >&2
		{ read -r <later; echo chatter; echo chatter >&2; echo alive >later; } &`})
	var stdout, stderr strings.Builder
	s.Stdout, s.Stderr = &stdout, &stderr
	s.finish(0) // This fails if a pipe stays open.
	if stdout.String() != "out\n" || !strings.HasPrefix(stderr.String(), "err\nbrood: ") {
		t.Errorf("stdout is %q, and stderr %q", &stdout, &stderr)
	}
	if summary := s.summary(); !strings.Contains(summary, "#### Leaks") || strings.Contains(summary, "output pipe") {
		t.Errorf("want a leak that does not hold the step's output:\n%s", summary)
	}
	later := testkit.Command(t, "timeout", "60", "sh", "-c", "echo >later; cat later")
	later.Dir = s.workspace
	if answer, err := later.Output(); string(answer) != "alive\n" {
		t.Errorf("the leak answered %q: %v", answer, err)
	}
}

func TestASlowReaderGetsAllOfTheOutput(t *testing.T) {
	t.Parallel()
	const size = 100_000 // More than the reader's pipe holds, and less than the relay can take in.
	s := rootStep(t, inputs{"run": "head -c " + strconv.Itoa(size) + " /dev/zero", "flags": "--quiet"})
	output, input, err := os.Pipe()
	must(t, err)
	defer output.Close()
	s.Stdout = input
	must(t, errors.Join(s.Start(), input.Close()))
	testkit.Eventually(t, "the report", func() bool { return s.reports() > 0 })
	time.Sleep(2 * time.Second) // A relay that a leak holds would be ended by now.
	data, err := io.ReadAll(output)
	s.finish(0)
	if len(data) != size {
		t.Errorf("read %d bytes of %d: %v", len(data), size, err)
	}
}
