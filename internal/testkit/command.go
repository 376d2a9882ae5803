package testkit

import (
	"context"
	"os/exec"
	"testing"
	"time"
)

// CommandTimeout is how long a [Command] may run. It allows for a build with
// empty caches, and for a browser on a busy machine.
const CommandTimeout = 3 * Timeout

// Command is like exec.Command, but the program is killed when the test ends or
// after [CommandTimeout]. So waiting for it, or for its output, has a deadline.
func Command(t testing.TB, name string, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(t.Context(), CommandTimeout)
	t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.WaitDelay = 5 * time.Second // a descendant may hold the output open
	return cmd
}
