//go:build matrix

package matrix

import (
	"testing"
	"time"

	"github.com/brood/brood/internal/testkit/guest"
)

// TestShortagesOfCPU needs a guest that loses no time to the host, which its kernel would count as nobody's.
func TestShortagesOfCPU(t *testing.T) {
	t.Parallel()
	machine := guest.Machine{
		Kernel: "6.12", CPUs: 2, CountsInstructions: true, Root: guest.NewRoot(t), Timeout: 10 * time.Minute,
	}
	machine.Root.AddTests("test/pace/shortage")
	machine.RunTests(t, "", "")
}
