//go:build matrix

package matrix

import (
	"testing"
	"time"

	"github.com/brood/brood/internal/testkit/guest"
)

// clockTests names the kernel-facing tests that need a guest from [steadyGuest].
const clockTests = "TestTimeCountsFromFollow"

// steadyGuest returns a machine whose clock stops while the host pauses it. An ordinary guest counts such a pause as
// CPU time of the running thread, but leaves it out of /proc/stat.
func steadyGuest(t *testing.T, kernel string, packages ...string) guest.Machine {
	root := guest.NewRoot(t)
	root.AddPrograms("bash")
	root.AddTests(packages...)
	return guest.Machine{Kernel: kernel, CPUs: 2, CountsInstructions: true, Root: root, Timeout: 10 * time.Minute}
}

func TestTimesOnEachKernel(t *testing.T) {
	t.Parallel()
	for _, kernel := range []string{"6.1", "6.12", "7.0"} {
		t.Run("linux="+kernel, func(t *testing.T) {
			t.Parallel()
			steadyGuest(t, kernel, "tracker").RunTests(t, clockTests, "")
		})
	}
}

func TestShortagesOfCPU(t *testing.T) {
	t.Parallel()
	steadyGuest(t, "6.12", "test/pace/shortage").RunTests(t, "", "")
}
