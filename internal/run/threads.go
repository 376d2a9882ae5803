package run

import (
	"runtime"
	"sync"

	"github.com/brood/brood/internal/linux/cgroup"
)

const (
	// maxRunning bounds the threads that run Go code, of which there would otherwise be one for each CPU.
	maxRunning = 2
	// maxBlocked is how many goroutines can be in a system call at once: the
	// main one, the network poller, the reader of events, two waits for the command,
	// three readers of memory figures, and four for stderr, files and the guards.
	maxBlocked = 12
)

// ReserveThreads creates in advance the threads that this process may need later. The job shares brood's `ulimit
// -u` and pids.max and may exhaust them, and the Go runtime crashes if it cannot create a thread. The runtime never
// ends idle threads.
//
// Under a tight limit, half of the remaining tasks are left to the job.
func ReserveThreads() {
	runtime.GOMAXPROCS(min(runtime.GOMAXPROCS(0), maxRunning))
	const wanted = maxRunning + maxBlocked

	// Goroutines that are locked at the same time each have a thread of their own.
	var locked, unlocked sync.WaitGroup
	release := make(chan struct{})
	for range cgroup.AvailableTasks(2*wanted) / 2 {
		locked.Add(1)
		unlocked.Go(func() {
			runtime.LockOSThread()
			defer runtime.UnlockOSThread()
			locked.Done()
			<-release
		})
	}
	locked.Wait()
	close(release)
	unlocked.Wait()
}
