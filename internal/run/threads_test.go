package run

import (
	"runtime"
	"runtime/pprof"
	"sync"
	"testing"

	"golang.org/x/sys/unix"
)

func TestReservedThreadsAreEnough(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(16))
	ReserveThreads()
	threads := pprof.Lookup("threadcreate")
	reserved := threads.Count()

	// One blocked thread is left for the network poller, which serves the test's timers.
	var work sync.WaitGroup
	for range maxBlocked - 1 {
		work.Go(func() { _ = unix.Nanosleep(&unix.Timespec{Nsec: 200e6}, nil) })
	}
	for range 16 {
		work.Go(runtime.GC)
	}
	work.Wait()
	if now := threads.Count(); now > reserved {
		t.Errorf("made %d threads beyond the first %d", now-reserved, reserved)
	}
}
