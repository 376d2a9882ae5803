package guest

import (
	"context"
	"os/exec"
	"testing"

	"github.com/brood/brood/internal/testkit"
)

// UseSwap turns swap on until the test ends. It is for tests that run inside a guest.
func UseSwap(t testing.TB) {
	t.Helper()
	if !Inside() {
		t.Fatal("swap is turned on only in a guest")
	}
	run := func(program string) {
		t.Helper()
		// The test's own context has ended by the time of its clean-up.
		ctx, cancel := context.WithTimeout(context.Background(), testkit.CommandTimeout)
		defer cancel()
		if output, err := exec.CommandContext(ctx, program, SwapDevice).CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", program, err, output)
		}
	}
	run("mkswap")
	run("swapon")
	t.Cleanup(func() { run("swapoff") })
}
