package testkit

import (
	"testing"
	"time"
)

// Eventually polls until done returns true, and fails the test after [Timeout].
func Eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	deadline := time.Now().Add(Timeout)
	for pause := time.Millisecond; !done(); pause = min(2*pause, 50*time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited %v for %s", Timeout, what)
		}
		time.Sleep(pause)
	}
}

// AtLeast is for waiting on a figure, which an early look may not know yet.
func AtLeast(figure *uint64, least uint64) bool { return figure != nil && *figure >= least }
