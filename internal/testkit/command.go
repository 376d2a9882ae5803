package testkit

import (
	"context"
	"os/exec"
	"testing"
	"time"
)

// CommandLimit is how long a [Command] may run. It allows for a build with
// empty caches, and for a browser on a busy machine.
const CommandLimit = 3 * Patience

// Command is like exec.Command, but the program is killed when the test ends or
// after [CommandLimit]. So waiting for it, or for its output, has a deadline.
func Command(t testing.TB, name string, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(t.Context(), CommandLimit)
	t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.WaitDelay = 5 * time.Second // a descendant may hold the output open
	return cmd
}
