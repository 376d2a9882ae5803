package run

import (
	"runtime"
	"sync/atomic"
	"testing"
	"time"

	"github.com/brood/brood/internal/testkit"
)

func TestOnlyALargeHeapDefersCollection(t *testing.T) {
	var called atomic.Bool
	onceHeapReaches(largeHeap, func() { called.Store(true) })
	for range 3 {
		runtime.GC()
		time.Sleep(10 * time.Millisecond)
	}
	if called.Load() {
		t.Fatal("a small heap counts as large")
	}
	held := make([]byte, largeHeap)
	testkit.Eventually(t, "the large heap to be noticed", func() bool {
		runtime.GC()
		return called.Load()
	})
	runtime.KeepAlive(held)
}
