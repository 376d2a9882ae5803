package testkit

import (
	"os"
	"testing"
)

// NoLeakedDescriptors fails the test if it ends with a descriptor open that is
// not open now. Call it first, and not in a parallel test.
func NoLeakedDescriptors(t testing.TB) {
	t.Helper()
	// The runtime opens its poller's descriptors on first use, and keeps them.
	r, w, err := os.Pipe()
	must(t, err)
	must(t, r.Close())
	must(t, w.Close())

	before := openDescriptors(t)
	t.Cleanup(func() {
		for fd, target := range openDescriptors(t) {
			if before[fd] != target {
				t.Errorf("descriptor %s (%s) was left open", fd, target)
			}
		}
	})
}

func openDescriptors(t testing.TB) map[string]string {
	t.Helper()
	entries, err := os.ReadDir("/proc/self/fd")
	must(t, err)
	targets := map[string]string{}
	for _, entry := range entries {
		// The listing's own descriptor is closed by now, and drops out here.
		if target, err := os.Readlink("/proc/self/fd/" + entry.Name()); err == nil {
			targets[entry.Name()] = target
		}
	}
	return targets
}
